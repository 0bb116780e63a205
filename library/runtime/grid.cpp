#include "runtime/grid.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "runtime/once.hpp"
#include "runtime/singleton.hpp"

namespace tilewright {
namespace {

// Not copyable, because the configuration points at the attributes.
class Configuration : public cudaLaunchConfig_t {
 public:
  Configuration(const Grid& grid, int64_t clusters, tw_stream into) : cudaLaunchConfig_t{} {
    gridDim = dim3(clusters * grid.cluster_size);
    blockDim = dim3(grid.threads);
    dynamicSmemBytes = grid.shared_bytes;
    stream = into;
    attrs = attributes_.data();
    if (grid.cluster_size > 1) name_cluster(grid.cluster_size);
  }
  Configuration(const Configuration&) = delete;
  Configuration& operator=(const Configuration&) = delete;

  void name_cluster(unsigned size) {
    add(cudaLaunchAttributeClusterDimension).clusterDim = {size, 1, 1};
  }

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
  Configuration configuration(grid, 1, stream);
  if (grid.cluster_size == 1) configuration.name_cluster(1);  // The query needs one.
  int count = 0;
  const bool runs =
      cuda_allows(allow_shared_memory(grid), "cudaFuncSetAttribute") &&
      cuda_allows(cudaOccupancyMaxActiveClusters(&count, grid.function, &configuration),
                  "cudaOccupancyMaxActiveClusters");
  return runs ? count : 0;
}

Launcher::Launcher(const Grid& grid, const Queue& queue) : grid_(grid), queue_(queue) {
  if (grid.shared_bytes == 0) return;
  // The context keeps the allowance, so cudaDeviceReset() ends it.
  struct Allowed : OncePer<std::pair<uint64_t, const void*>, bool> {};
  singleton<Allowed>().get({queue.device->context, grid.function}, [&] {
    check_cuda(allow_shared_memory(grid), "cudaFuncSetAttribute");
    return true;
  });
}

void Launcher::launch(const void* params) const {
  int64_t clusters = std::min<int64_t>(grid_.useful_clusters, INT32_MAX / grid_.cluster_size);
  if (grid_.persistent) {
    clusters = std::min<int64_t>(clusters, queue_.device->clusters.at(grid_.cluster_size));
  }
  if (queue_.sm_limit != 0) clusters = std::min(clusters, queue_.sm_limit / grid_.cluster_size);

  Configuration configuration(grid_, clusters, queue_.stream);
  // Under a limit, a grid that started early would wait on SMs that are not ours to hold.
  if (queue_.device->starts_early && grid_.awaits && queue_.sm_limit == 0) {
    configuration.add(cudaLaunchAttributeProgrammaticStreamSerialization)
        .programmaticStreamSerializationAllowed = 1;
  }
  void* argument = const_cast<void*>(params);
  check_cuda(cudaLaunchKernelExC(&configuration, grid_.function, &argument), "cudaLaunchKernelExC");
}

}  // namespace tilewright
