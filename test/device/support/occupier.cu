#include <algorithm>

#include "device/support/occupier.hpp"

namespace tilewright::test {
namespace {

constexpr long long kMostCycles = 20'000'000'000;

__global__ void hold(volatile int* flags) {
  const long long start = clock64();
  flags[blockIdx.x] = 1;
  __threadfence_system();
  while (flags[blockIdx.x] != 0 && clock64() - start < kMostCycles) {
  }
}

}  // namespace

Occupier::Occupier(int sm_count) : sm_count_(sm_count) {
  void* memory = nullptr;
  CHECK_CUDA(cudaHostAlloc(&memory, sm_count * sizeof(int), cudaHostAllocMapped));
  flags_.reset(static_cast<int*>(memory));
  volatile int* flags = flags_.get();
  std::fill_n(flags, sm_count, 0);

  // A block that takes all of an SM's shared memory has the SM to itself.
  const int shared_bytes = device_attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin);
  CHECK_CUDA(cudaFuncSetAttribute(reinterpret_cast<const void*>(hold),
                                  cudaFuncAttributeMaxDynamicSharedMemorySize, shared_bytes));
  hold<<<sm_count, 1, shared_bytes, stream_.get()>>>(flags);
  CHECK_CUDA(cudaGetLastError());
  while (std::count(flags, flags + sm_count, 0) != 0 && still_holds()) {
  }
}

Occupier::~Occupier() {
  volatile int* flags = flags_.get();
  std::fill_n(flags, sm_count_, 0);
  cudaStreamSynchronize(stream_.get());
}

bool Occupier::still_holds() const { return cudaStreamQuery(stream_.get()) == cudaErrorNotReady; }

}  // namespace tilewright::test
