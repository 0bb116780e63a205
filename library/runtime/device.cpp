#include "runtime/device.hpp"

#include <algorithm>

#include "kernels/helpers/reduce.hpp"
#include "runtime/error.hpp"
#include "runtime/grid.hpp"
#include "runtime/once.hpp"

namespace tilewright {
namespace {

// The architecture that the helper kernels were compiled for; 0 if none of them runs here.
int target_of_helpers() {
  cudaFuncAttributes attributes{};
  if (cudaFuncGetAttributes(&attributes, helpers::clear_kernel()) != cudaSuccess)
    cudaGetLastError();
  return attributes.ptxVersion;
}

Device describe(int ordinal) {
  cudaDeviceProp properties{};
  check_cuda(cudaGetDeviceProperties(&properties, ordinal), "cudaGetDeviceProperties");
  const auto kilohertz = [&](cudaDeviceAttr clock) {
    int value = 0;
    check_cuda(cudaDeviceGetAttribute(&value, clock, ordinal), "cudaDeviceGetAttribute");
    return static_cast<double>(value);
  };
  const double clock = kilohertz(cudaDevAttrClockRate);
  const double transfers = 2 * kilohertz(cudaDevAttrMemoryClockRate);
  Device device{.ordinal = ordinal,
                .name = properties.name,
                .capability = 10 * properties.major + properties.minor,
                .sm_count = properties.multiProcessorCount,
                .shared_bytes = static_cast<int>(properties.sharedMemPerBlockOptin),
                .cache_bytes = properties.l2CacheSize,
                .cycles_per_microsecond = clock / 1000,
                .memory_bytes_per_cycle = properties.memoryBusWidth / 8.0 * transfers / clock,
                .clusters = {0, properties.multiProcessorCount},
                .has_memory_pools = properties.memoryPoolsSupported != 0};
  if (device.capability < kFirstToStartEarly || target_of_helpers() < kFirstToStartEarly)
    return device;
  device.starts_early = true;
  // Any kernel can stand for ours, if it is given a whole SM's shared memory.
  for (int size = 2; properties.clusterLaunch != 0 && size <= kLargestCluster; ++size) {
    const Grid probe{helpers::clear_kernel(), 1, helpers::kClearThreads, size, device.shared_bytes};
    device.clusters.at(size) = std::min(count_resident_clusters(probe), device.sm_count / size);
  }
  return device;
}

}  // namespace

void check_cuda(cudaError_t result, const char* call) {
  if (result == cudaSuccess) return;
  cudaGetLastError();  // A program that links us statically shares this state.
  const std::string cause = concat(call, ": ", cudaGetErrorString(result));
  switch (result) {
    case cudaErrorNoDevice:
    case cudaErrorInsufficientDriver:
    case cudaErrorStubLibrary:
      fail(TW_NO_DEVICE, "there is no GPU with a driver for CUDA ", CUDART_VERSION / 1000, " (",
           cause, "); install one, or build with an older CUDA toolkit");
    case cudaErrorNoKernelImageForDevice:
      fail(TW_NO_KERNEL, "the library was not built for this GPU; configure with --arch ",
           current_device().capability);
    case cudaErrorMemoryAllocation: fail(TW_OUT_OF_MEMORY, cause);
    default: fail(TW_CUDA_ERROR, cause);
  }
}

const Device& current_device() {
  int ordinal = 0;
  check_cuda(cudaGetDevice(&ordinal), "cudaGetDevice");
  static auto& devices = *new OncePer<int, Device>;
  return devices.get(ordinal, [&] { return describe(ordinal); });
}

}  // namespace tilewright
