// The operand transform for MN-major tf32, which wgmma cannot read from shared memory. Threads
// transpose it as they load their fragments.
#pragma once

#include "kernels/arch/memory.cuh"
#include "kernels/wgmma/layout.hpp"

namespace tilewright::wgmma {

template <class T>
class TransposedFragments {
 public:
  using Fragment = uint32_t[kFragmentWords];  // A thread's part of one instruction's rows.

  // `operand` is where it starts in the first stage.
  __device__ TransposedFragments(uint32_t operand, int consumer) {
    constexpr TransposedLayout kLayout{T::kRowOperand};
    const Position part = T::in_d(T::part_of(consumer));
    first_ = operand + kLayout.tile.plain_offset(part.m, 0) +
             kLayout.first_offset(threadIdx.x % kGroupThreads);
  }

  __device__ void load(uint32_t stage, int mma_tile, int k, Fragment& fragment) const {
    constexpr TransposedLayout kLayout{T::kRowOperand};
    Fragment read;
#pragma unroll
    for (int i = 0; i < kFragmentWords; ++i) {
      load_shared<1>(kLayout.moved(first_ + stage, mma_tile, k, i), &read[i]);
    }
#pragma unroll
    for (int i = 0; i < kFragmentWords; ++i) {
      fragment[i] = TransposedLayout::starts_late(threadIdx.x) ? read[i ^ 2] : read[i];
    }
  }

 private:
  uint32_t first_;
};

}  // namespace tilewright::wgmma
