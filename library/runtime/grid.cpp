#include "runtime/grid.hpp"

#include <algorithm>
#include <array>
#include <optional>
#include <utility>

#include "runtime/driver.hpp"
#include "runtime/once.hpp"

namespace tilewright {
namespace {

// Not copyable, because the configuration points at the attributes.
class Configuration : public cudaLaunchConfig_t {
 public:
  Configuration(const Grid& grid, int64_t clusters) : cudaLaunchConfig_t{} {
    gridDim = dim3(clusters * grid.cluster_size);
    blockDim = dim3(grid.threads);
    dynamicSmemBytes = grid.shared_bytes;
    attrs = attributes_.data();
    if (grid.cluster_size > 1) {
      add(cudaLaunchAttributeClusterDimension).clusterDim = {
          static_cast<unsigned>(grid.cluster_size), 1, 1};
    }
  }
  Configuration(const Configuration&) = delete;
  Configuration& operator=(const Configuration&) = delete;

  cudaLaunchAttributeValue& add(cudaLaunchAttributeID id) {
    attributes_.at(numAttrs).id = id;
    return attributes_.at(numAttrs++).val;
  }

 private:
  std::array<cudaLaunchAttribute, 2> attributes_{};
};

cudaError_t allow_shared_memory(const Grid& grid) {
  return cudaFuncSetAttribute(grid.function, cudaFuncAttributeMaxDynamicSharedMemorySize,
                              std::max(grid.shared_bytes, grid.allowed_shared_bytes));
}

// No id is used twice. A thread has no context before its first call to CUDA, or after a reset.
std::optional<uint64_t> current_context() {
  static auto* const kGetId = driver_function<decltype(cuCtxGetId)>("cuCtxGetId");
  unsigned long long id = 0;
  return kGetId(nullptr, &id) == CUDA_SUCCESS ? std::optional<uint64_t>(id) : std::nullopt;
}

}  // namespace

Grid grid_of(const KernelEntry& entry, int blocks_in_cluster, const Schedule& schedule) {
  const tw_kernel& kernel = entry.description;
  const int slices = schedule.split() == TW_SPLIT_CLUSTER ? static_cast<int>(schedule.parts()) : 1;
  return {.function = entry.function,
          .useful_clusters = schedule.size() / slices,
          .threads = kernel.threads,
          .cluster_size = blocks_in_cluster * slices,
          .shared_bytes = kernel.shared_bytes,
          .awaits = kernel.target >= kFirstToStartEarly};
}

int count_resident_clusters(const Grid& grid) {
  const Configuration configuration(grid, 1);
  int count = 0;
  if (allow_shared_memory(grid) != cudaSuccess ||
      cudaOccupancyMaxActiveClusters(&count, grid.function, &configuration) != cudaSuccess) {
    cudaGetLastError();
  }
  return count;
}

Launcher::Launcher(const Grid& grid, const Queue& queue) : grid_(grid), queue_(queue) {
  if (grid.shared_bytes == 0) return;
  const auto allow = [&] {
    check_cuda(allow_shared_memory(grid), "cudaFuncSetAttribute");
    return true;
  };
  // The context keeps the allowance, so cudaDeviceReset() ends it.
  static auto& allowed = *new OncePer<std::pair<uint64_t, const void*>, bool>;
  const std::optional<uint64_t> context = current_context();
  if (context) {
    allowed.get({*context, grid.function}, allow);
  } else {
    allow();
  }
}

void Launcher::launch(const void* params) const {
  int64_t clusters = std::min<int64_t>(grid_.useful_clusters, INT32_MAX / grid_.cluster_size);
  if (grid_.persistent) {
    clusters = std::min<int64_t>(clusters, queue_.device->clusters.at(grid_.cluster_size));
  }
  if (queue_.sm_limit != 0) clusters = std::min(clusters, queue_.sm_limit / grid_.cluster_size);

  Configuration configuration(grid_, clusters);
  configuration.stream = queue_.stream;
  // Under a limit, a grid that started early would wait on SMs that are not ours to hold.
  if (queue_.device->starts_early && grid_.awaits && queue_.sm_limit == 0) {
    configuration.add(cudaLaunchAttributeProgrammaticStreamSerialization)
        .programmaticStreamSerializationAllowed = 1;
  }
  void* argument = const_cast<void*>(params);
  check_cuda(cudaLaunchKernelExC(&configuration, grid_.function, &argument), "cudaLaunchKernelExC");
}

}  // namespace tilewright
