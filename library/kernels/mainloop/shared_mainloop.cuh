// Hopper's usual mainloop: wgmma reads both operands from shared memory.
#pragma once

#include "kernels/mainloop/warpgroup_mma.cuh"

namespace tilewright::wgmma {

template <class T>
class SharedMainloop : public WarpgroupMma<T> {
 public:
  using WarpgroupMma<T>::WarpgroupMma;

  template <class Instruction>
  __device__ void multiply(Instruction, typename T::Accumulators& acc, int k_tiles, int& left,
                           int pause) {
#pragma unroll 1
    do {
      pipeline_.consumer_wait();
      start_k_tile<Instruction>(acc, left != k_tiles);
    } while (--left != pause);
  }

 private:
  using WarpgroupMma<T>::pipeline_;

  // One k-tile stays in flight, so that the tensor cores do not idle during the next wait.
  template <class Instruction>
  __device__ void start_k_tile(typename T::Accumulators& acc, bool accumulate) {
    mma_fence();
#pragma unroll
    for (int k = 0; k < T::kPolicy.depth; k += T::kInstructionK) {
#pragma unroll
      for (int mma_tile = 0; mma_tile < T::kMmaTiles; ++mma_tile) {
        this->template start<Instruction>(&acc[mma_tile * T::kMmaAccumulators], mma_tile, {k, k},
                                          accumulate || k > 0);
      }
    }
    mma_commit();
    mma_wait<1>();
    pipeline_.consumer_release();
    pipeline_.hold_and_advance();
  }
};

}  // namespace tilewright::wgmma
