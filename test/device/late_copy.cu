#include "device/late_copy.hpp"
#include "tilewright/util/cuda_error.hpp"

namespace tilewright::test {
namespace {

constexpr int64_t kDelayCycles = 1'000'000;  // Far longer than the host takes to launch a product.

__global__ void wait_and_copy(void** to, void* const* from, int64_t count) {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.launch_dependents;");
#endif
  const int64_t start = clock64();
  while (clock64() - start < kDelayCycles) {
  }
  for (int64_t i = 0; i < count; ++i) to[i] = from[i];
}

}  // namespace

void copy_late(void** to, void* const* from, int64_t count, tw_stream stream) {
  wait_and_copy<<<1, 1, 0, stream>>>(to, from, count);
  util::check_cuda(cudaGetLastError(), "copy_late");
}

}  // namespace tilewright::test
