// Brings tf32 whose lines run across k from a stage into registers, to feed an instruction's rows.
#pragma once

#include "kernels/wgmma/traits.cuh"

namespace tilewright::wgmma {

// A thread's part of a slab's rows, for one instruction.
using Fragment = uint32_t[kFragmentWords];

template <class T>
class RowFragments {
 public:
  // `operand` is where it starts in the first stage.
  __device__ RowFragments(uint32_t operand, int consumer) {
    constexpr Fragments kLayout{kTile};
    const Position part = T::in_d(T::part_of(consumer));
    first_ = operand + kLayout.tile.plain_offset(part.m, 0) +
             kLayout.first_offset(threadIdx.x % kGroupThreads);
  }

  __device__ void load(uint32_t stage, int slab, int k, Fragment& fragment) const {
    constexpr Fragments kLayout{kTile};
    Fragment read;
#pragma unroll
    for (int i = 0; i < kFragmentWords; ++i) {
      asm volatile("ld.shared.b32 %0, [%1];"
                   : "=r"(read[i])
                   : "r"(kLayout.moved(first_ + stage, slab, k, i))
                   : "memory");
    }
#pragma unroll
    for (int i = 0; i < kFragmentWords; ++i) {
      fragment[i] = Fragments::starts_late(threadIdx.x) ? read[i ^ 2] : read[i];
    }
  }

 private:
  static constexpr OperandTile kTile = T::kSwap ? T::kB : T::kA;

  uint32_t first_;
};

}  // namespace tilewright::wgmma
