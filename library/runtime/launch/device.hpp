// The GPU that a call runs on, as far as its context may use it.
#pragma once

#include <cuda_runtime_api.h>

#include <array>
#include <cstdint>
#include <string>
#include <utility>

namespace tilewright {

constexpr int kLargestCluster = 8;

// Code for an older target does not await the previous kernel, even on a GPU that could.
constexpr int kFirstToStartEarly = 90;

struct Device {
  int ordinal;
  std::string name;
  int capability;  // 90 is 9.0.
  int sm_count;
  int shared_bytes;  // The most that a block may have.
  int64_t cache_bytes;
  double cycles_per_microsecond;
  double memory_bytes_per_cycle;

  // By size, with a block on each SM. A cluster lies within one group of SMs, so some may be idle.
  std::array<int, kLargestCluster + 1> clusters;

  // The GPU can, and so can the helper kernels that it runs.
  bool starts_early = false;

  bool has_memory_pools = true;  // Maxwell and some virtual GPUs have none.

  uint64_t context = 0;  // The id of the current context. No id is used twice.

  // Contexts for which this is equal get the same plans. A green context has only some of the SMs.
  using Partition = std::pair<int, decltype(clusters)>;
  [[nodiscard]] Partition partition() const { return {ordinal, clusters}; }

  // Those that can run at once under a caller's limit, which is 0 for none.
  [[nodiscard]] int64_t resident_clusters(int size, int64_t sm_limit) const {
    const int64_t all = clusters.at(size);
    return sm_limit == 0 || sm_limit >= all * size ? all : sm_limit / size;
  }
};

// Work runs in its stream's context, which need not be the current one. A thread that has no
// context yet gets one.
const Device& current_device(cudaStream_t stream = nullptr);

// Fails with the nearest status, and a message that names `call`.
void check_cuda(cudaError_t result, const char* call);

// For a query whose failure means "no". Lack of memory is no answer, so that alone fails.
bool cuda_allows(cudaError_t result, const char* call);

}  // namespace tilewright
