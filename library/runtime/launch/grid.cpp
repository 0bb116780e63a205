#include "runtime/launch/grid.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "runtime/launch/driver.hpp"
#include "runtime/support/once.hpp"
#include "runtime/support/singleton.hpp"

namespace tilewright {
namespace {

cudaError_t allow_shared_memory(const Grid& grid) {
  return cudaFuncSetAttribute(grid.function, cudaFuncAttributeMaxDynamicSharedMemorySize,
                              std::max(grid.shared_bytes, grid.allowed_shared_bytes));
}

// The context keeps the kernel's code and its allowance, so cudaDeviceReset() ends both.
cudaFunction_t load_kernel(const Grid& grid, const Device& device) {
  struct Loaded : OncePer<std::pair<uint64_t, const void*>, cudaFunction_t> {};
  const auto load = [&] {
    cudaFunction_t function = nullptr;
    check_cuda(cudaGetFuncBySymbol(&function, grid.function), "cudaGetFuncBySymbol");
    if (grid.shared_bytes > 0) check_cuda(allow_shared_memory(grid), "cudaFuncSetAttribute");
    return function;
  };
  return singleton<Loaded>().get({device.context, grid.function}, load,
                                 reinterpret_cast<uintptr_t>(grid.function));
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

int count_resident_clusters(const Grid& grid, tw_stream stream) {
  const auto size = static_cast<unsigned>(grid.cluster_size);
  cudaLaunchAttribute cluster{};
  cluster.id = cudaLaunchAttributeClusterDimension;
  cluster.val.clusterDim = {size, 1, 1};
  const cudaLaunchConfig_t one{
      dim3(size), dim3(grid.threads), static_cast<size_t>(grid.shared_bytes), stream, &cluster, 1};
  int count = 0;
  const bool runs = cuda_allows(allow_shared_memory(grid), "cudaFuncSetAttribute") &&
                    cuda_allows(cudaOccupancyMaxActiveClusters(&count, grid.function, &one),
                                "cudaOccupancyMaxActiveClusters");
  return runs ? count : 0;
}

// Through the driver, because the runtime would look the kernel up again at every launch.
void launch_grid(const Grid& grid, const Queue& queue, const void* params) {
  int64_t clusters = std::min<int64_t>(grid.useful_clusters, INT32_MAX / grid.cluster_size);
  if (grid.persistent) {
    clusters = std::min<int64_t>(clusters, queue.device->clusters.at(grid.cluster_size));
  }
  if (queue.sm_limit != 0) clusters = std::min(clusters, queue.sm_limit / grid.cluster_size);

  std::array<CUlaunchAttribute, 3> attributes{};
  CUlaunchConfig config{};
  config.gridDimX = clusters * grid.cluster_size;
  config.blockDimX = grid.threads;
  config.gridDimY = config.gridDimZ = config.blockDimY = config.blockDimZ = 1;
  config.sharedMemBytes = grid.shared_bytes;
  config.hStream = queue.stream;
  config.attrs = attributes.data();
  const auto add = [&](CUlaunchAttributeID id) -> CUlaunchAttributeValue& {
    attributes.at(config.numAttrs).id = id;
    return attributes.at(config.numAttrs++).value;
  };
  if (const unsigned size = grid.cluster_size; size > 1) {
    add(CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION).clusterDim = {size, 1, 1};
    // By default each block of a cluster needs an SM of its own. If an SM has room for several,
    // the GPU may give a cluster to a GPC with too few free SMs, where it waits for other kernels.
    if (!grid.persistent) {
      add(CU_LAUNCH_ATTRIBUTE_CLUSTER_SCHEDULING_POLICY_PREFERENCE)
          .clusterSchedulingPolicyPreference = CU_CLUSTER_SCHEDULING_POLICY_LOAD_BALANCING;
    }
  }
  // Under a limit, a grid that started early would wait on SMs that are not ours to hold.
  if (queue.device->starts_early && grid.awaits && queue.sm_limit == 0) {
    add(CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION)
        .programmaticStreamSerializationAllowed = 1;
  }

  static auto* const kLaunch = driver_function<decltype(cuLaunchKernelEx)>("cuLaunchKernelEx");
  void* argument = const_cast<void*>(params);
  const CUresult result = kLaunch(&config, load_kernel(grid, *queue.device), &argument, nullptr);
  check_cuda(static_cast<cudaError_t>(result), "cuLaunchKernelEx");  // The two share their codes.
}

}  // namespace tilewright
