#include <cstdint>

#include "device/support/late_copy.hpp"
#include "tilewright/util/cuda_error.hpp"

namespace tilewright::test {
namespace {

constexpr int64_t kDelayCycles = 1'000'000;  // Far longer than the host takes to launch a product.

__global__ void wait_and_copy(char* to, const char* from, size_t bytes) {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.launch_dependents;");
#endif
  const int64_t start = clock64();
  while (clock64() - start < kDelayCycles) {
  }
  for (size_t i = threadIdx.x; i < bytes; i += blockDim.x) to[i] = from[i];
}

}  // namespace

void copy_late(void* to, const void* from, size_t bytes, tw_stream stream) {
  wait_and_copy<<<1, 128, 0, stream>>>(static_cast<char*>(to), static_cast<const char*>(from),
                                       bytes);
  util::check_cuda(cudaGetLastError(), "copy_late");
}

}  // namespace tilewright::test
