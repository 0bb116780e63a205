// The instructions around a wgmma. The generator emits the multiplications, in instructions/.
#pragma once

#include <cstdint>

#include "kernels/arch/compiler_hints.cuh"

namespace tilewright::wgmma {

__device__ inline void mma_fence() { asm volatile("wgmma.fence.sync.aligned;" ::: "memory"); }

__device__ inline void mma_commit() {
  asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
}

// Waits until at most this many of the latest groups are pending.
template <int kPending>
__device__ void mma_wait() {
  asm volatile("wgmma.wait_group.sync.aligned %0;" ::"n"(kPending) : "memory");
}

// The compiler does not know that wgmma is asynchronous. This stops it from moving a use of the
// accumulators across a fence or a wait.
template <class Accumulator, int kCount>
__device__ void pin_all(Accumulator (&acc)[kCount]) {
#pragma unroll
  for (Accumulator& value : acc) pin(value);
}

// The address is a descriptor's lowest field, and adding to it never carries into the next.
__device__ inline uint64_t advance_descriptor(uint64_t descriptor, uint32_t bytes) {
  return (descriptor >> 32 << 32) | (static_cast<uint32_t>(descriptor) + bytes / 16);
}

// These two set the registers of each thread of a warpgroup.
template <int kRegisters>
__device__ void shrink_registers() {
  asm volatile("setmaxnreg.dec.sync.aligned.u32 %0;" ::"n"(kRegisters));
}

template <int kRegisters>
__device__ void grow_registers() {
  asm volatile("setmaxnreg.inc.sync.aligned.u32 %0;" ::"n"(kRegisters));
}

}  // namespace tilewright::wgmma
