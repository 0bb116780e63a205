#include "runtime/launch/device.hpp"

#include <algorithm>
#include <atomic>
#include <cstdlib>

#include "kernels/helpers/reduce.hpp"
#include "runtime/launch/driver.hpp"
#include "runtime/launch/grid.hpp"
#include "runtime/support/once.hpp"
#include "runtime/support/singleton.hpp"

namespace tilewright {
namespace {

// The architecture that the helper kernels were compiled for; 0 if none of them runs here.
int target_of_helpers() {
  cudaFuncAttributes attributes{};
  const cudaError_t result = cudaFuncGetAttributes(&attributes, helpers::clear_kernel());
  return cuda_allows(result, "cudaFuncGetAttributes") ? attributes.ptxVersion : 0;
}

int current_ordinal() {
  int ordinal = 0;
  check_cuda(cudaGetDevice(&ordinal), "cudaGetDevice");
  return ordinal;
}

// At exit the CUDA runtime unloads our kernels, and refuses calls from then on. The driver would
// still launch them, so once the process has begun to exit, every call asks the runtime first.
void require_runtime() {
  static std::atomic<bool> is_exiting = false;
  // The runtime registers its own handlers at its first call, so this one runs before them.
  [[maybe_unused]] static const int kRegistered = [] {
    current_ordinal();
    return std::atexit([] { is_exiting = true; });
  }();
  if (is_exiting) current_ordinal();
}

struct Context {
  CUcontext handle = nullptr;
  unsigned long long id = 0;  // A handle may be used again, but no id is.

  // It does not ask about a null handle, since compute-sanitizer reports every call that fails.
  bool identify() {
    static auto* const kGetId = driver_function<decltype(cuCtxGetId)>("cuCtxGetId");
    return handle != nullptr && kGetId(handle, &id) == CUDA_SUCCESS;
  }
};

// A thread has none before its first call to CUDA, or after a reset.
Context current_context() {
  static auto* const kGet = driver_function<decltype(cuCtxGetCurrent)>("cuCtxGetCurrent");
  Context context;
  const auto exists = [&] { return kGet(&context.handle) == CUDA_SUCCESS && context.identify(); };
  if (exists()) return context;
  check_cuda(cudaSetDevice(current_ordinal()), "cudaSetDevice");
  if (exists()) return context;
  fail(TW_CUDA_ERROR, "cuCtxGetId: this thread has no usable context");
}

// A bad stream counts as the current context's, and is left for the launch to report.
Context context_of(cudaStream_t stream, const Context& current) {
  static auto* const kGet = driver_function<CUresult(CUstream, CUcontext*)>("cuStreamGetCtx");
  if (!stream || stream == cudaStreamLegacy || stream == cudaStreamPerThread) return current;
  Context own;
  const bool differs = kGet(stream, &own.handle) == CUDA_SUCCESS && own.handle != current.handle;
  return differs && own.identify() ? own : current;
}

Device describe(uint64_t context, cudaStream_t stream) {
  const int ordinal = current_ordinal();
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
                .has_memory_pools = properties.memoryPoolsSupported != 0,
                .context = context};
  if (device.capability < kFirstToStartEarly || target_of_helpers() < kFirstToStartEarly)
    return device;
  device.starts_early = true;
  // Any kernel can stand for ours, if it is given a whole SM's shared memory.
  for (int size = 1; properties.clusterLaunch != 0 && size <= kLargestCluster; ++size) {
    const Grid probe{helpers::clear_kernel(), 1, helpers::kClearThreads, size, device.shared_bytes};
    const int count = std::min(count_resident_clusters(probe, stream), device.sm_count / size);
    if (count > 0) device.clusters.at(size) = count;
  }
  device.sm_count = device.clusters[1];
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

bool cuda_allows(cudaError_t result, const char* call) {
  if (result == cudaErrorMemoryAllocation) check_cuda(result, call);
  if (result != cudaSuccess) cudaGetLastError();
  return result == cudaSuccess;
}

const Device& current_device(cudaStream_t stream) {
  struct Devices : OncePer<std::pair<uint64_t, uint64_t>, Device> {};
  require_runtime();
  const Context current = current_context();
  const uint64_t of_stream = context_of(stream, current).id;
  return singleton<Devices>().get({current.id, of_stream}, [&] {
    return describe(current.id, of_stream == current.id ? nullptr : stream);
  });
}

}  // namespace tilewright
