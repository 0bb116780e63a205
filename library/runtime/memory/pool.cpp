#include "runtime/memory/pool.hpp"

#include <unistd.h>

#include <bitset>
#include <memory>
#include <utility>

#include "runtime/launch/driver.hpp"
#include "runtime/support/once.hpp"
#include "runtime/support/singleton.hpp"

namespace tilewright {
namespace {

// It calls the driver, because our CUDA runtime is unloaded before the pools are.
class DestroyPool {
 public:
  void operator()(CUmemoryPool pool) const {
    cuuint64_t bytes = 0;
    synchronize_();
    set_(pool, CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, &bytes);
    trim_(pool, 0);
    // Driver 580 crashes later if a pool is destroyed while a stream has yet to free its memory.
    // That stream is then another context's, and the pool empties when the program waits for it.
    if (get_(pool, CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT, &bytes) == CUDA_SUCCESS && bytes == 0) {
      destroy_(pool);
    }
  }

 private:
  using Attribute = decltype(cuMemPoolSetAttribute);

  CUresult (*synchronize_)() = driver_function<CUresult()>("cuCtxSynchronize");
  Attribute* set_ = driver_function<Attribute>("cuMemPoolSetAttribute");
  Attribute* get_ = driver_function<Attribute>("cuMemPoolGetAttribute");
  decltype(&cuMemPoolTrimTo) trim_ = driver_function<decltype(cuMemPoolTrimTo)>("cuMemPoolTrimTo");
  decltype(&cuMemPoolDestroy) destroy_ =
      driver_function<decltype(cuMemPoolDestroy)>("cuMemPoolDestroy");
};

using Pool = std::unique_ptr<CUmemPoolHandle_st, DestroyPool>;

// By device, and by the bytes that a pool keeps when the program synchronises.
struct Pools : OncePer<std::pair<int, uint64_t>, Pool> {};

Pool make_pool(int ordinal, uint64_t kept_bytes) {
  const DestroyPool destroy;
  cudaMemPoolProps properties{};
  properties.allocType = cudaMemAllocationTypePinned;
  properties.location = {cudaMemLocationTypeDevice, ordinal};
  cudaMemPool_t made = nullptr;
  check_cuda(cudaMemPoolCreate(&made, &properties), "cudaMemPoolCreate");
  Pool pool(made, destroy);
  check_cuda(cudaMemPoolSetAttribute(made, cudaMemPoolAttrReleaseThreshold, &kept_bytes),
             "cudaMemPoolSetAttribute");
  return pool;
}

void* allocate(size_t bytes, cudaStream_t stream, int ordinal, uint64_t kept_bytes) {
  const Pool& pool =
      singleton<Pools>().get({ordinal, kept_bytes}, [&] { return make_pool(ordinal, kept_bytes); });
  void* data = nullptr;
  check_cuda(cudaMallocFromPoolAsync(&data, bytes, pool.get(), stream),
             "allocating scratch memory");
  return data;
}

// If a thread ends while its per-thread stream still has a pool's memory to free, driver 580 spins
// for ever. Thread-local objects are destroyed before the driver's state, so this one waits first.
class PerThreadStreams {
 public:
  static void finish_before_exit(int ordinal) {
    // The main thread ends with the process, which must not wait for the GPU.
    thread_local const bool kIsMain = gettid() == getpid();
    if (kIsMain) return;
    thread_local PerThreadStreams used;
    used.devices_.set(ordinal);
  }

  ~PerThreadStreams() {
    const RelaxedCapture relaxed;
    synchronize_(CU_STREAM_PER_THREAD);  // The runtime would make a context if there were none.
    int current = 0;
    cudaGetDevice(&current);
    devices_[current] = false;
    for (size_t ordinal = 0; ordinal < devices_.size(); ++ordinal) {
      if (devices_[ordinal] && cudaSetDevice(static_cast<int>(ordinal)) == cudaSuccess) {
        cudaStreamSynchronize(cudaStreamPerThread);
      }
    }
  }

 private:
  CUresult (*synchronize_)(CUstream) = driver_function<CUresult(CUstream)>("cuStreamSynchronize");
  std::bitset<256> devices_;
};

}  // namespace

void* allocate_for_stream(size_t bytes, cudaStream_t stream, const Device& device) {
  if (stream == cudaStreamPerThread) PerThreadStreams::finish_before_exit(device.ordinal);
  return allocate(bytes, stream, device.ordinal, kPoolBytes);
}

// Graphs have a pool of their own, or their memory would count among what the other one keeps.
void* allocate_for_graph(size_t bytes, const Device& device) {
  cudaStream_t idle = nullptr;
  check_cuda(cudaStreamCreateWithFlags(&idle, cudaStreamNonBlocking), "cudaStreamCreateWithFlags");
  const std::unique_ptr<CUstream_st, decltype(&cudaStreamDestroy)> owned(idle, cudaStreamDestroy);
  void* data = allocate(bytes, idle, device.ordinal, 0);
  check_cuda(cudaStreamSynchronize(idle), "cudaStreamSynchronize");
  return data;
}

void trim_pools() {
  singleton<Pools>().for_each([](const Pool& pool) {
    const RelaxedCapture relaxed;
    check_cuda(cudaMemPoolTrimTo(pool.get(), 0), "cudaMemPoolTrimTo");
  });
}

}  // namespace tilewright
