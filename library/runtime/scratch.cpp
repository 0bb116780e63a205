#include "runtime/scratch.hpp"

#include "runtime/error.hpp"
#include "runtime/once.hpp"

namespace tilewright {
namespace {

// Lets this thread make calls that a capture under way, here or in another thread, would forbid.
class RelaxedCapture {
 public:
  RelaxedCapture() { cudaThreadExchangeStreamCaptureMode(&mode_); }
  ~RelaxedCapture() { cudaThreadExchangeStreamCaptureMode(&mode_); }
  RelaxedCapture(const RelaxedCapture&) = delete;
  RelaxedCapture& operator=(const RelaxedCapture&) = delete;

 private:
  cudaStreamCaptureMode mode_ = cudaStreamCaptureModeRelaxed;
};

// It is private, so that keeping its memory changes nothing for the program's own allocations.
cudaMemPool_t pool_of(const Device& device) {
  static auto& pools = *new OncePer<int, cudaMemPool_t>;
  return pools.get(device.ordinal, [&] {
    cudaMemPoolProps properties{};
    properties.allocType = cudaMemAllocationTypePinned;
    properties.location = {cudaMemLocationTypeDevice, device.ordinal};
    cudaMemPool_t pool = nullptr;
    check_cuda(cudaMemPoolCreate(&pool, &properties), "cudaMemPoolCreate");
    uint64_t keep = UINT64_MAX;
    check_cuda(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &keep),
               "cudaMemPoolSetAttribute");
    return pool;
  });
}

void* from_allocator(size_t bytes, const Resources& resources) {
  void* data = resources.allocate(resources.context, bytes);
  if (!data) fail(TW_OUT_OF_MEMORY, "allocator.allocate gave null for ", bytes, " bytes");
  require(reinterpret_cast<uintptr_t>(data) % kScratchAlignment == 0,
          "allocator.allocate gave memory that is not aligned to ", kScratchAlignment, " bytes");
  return data;
}

}  // namespace

Scratch::Scratch(size_t bytes, const Resources& resources, const Device& device)
    : data_(resources.workspace), stream_(resources.stream) {
  if (bytes == 0 || resources.scratch_limit) return;
  if (resources.allocate) {
    data_ = from_allocator(bytes, resources);
    return;
  }
  const RelaxedCapture relaxed;
  check_cuda(cudaMallocFromPoolAsync(&data_, bytes, pool_of(device), stream_),
             "allocating scratch memory");
  pooled_ = true;
}

Scratch::~Scratch() {
  if (!pooled_) return;
  const RelaxedCapture relaxed;
  cudaFreeAsync(data_, stream_);
}

}  // namespace tilewright
