// The Hopper mainloop in which the operand of wgmma's rows passes through a transform in registers.
#pragma once

#include "kernels/mainloop/warpgroup_mma.cuh"

namespace tilewright::wgmma {

template <class T>
class RegisterMainloop : public WarpgroupMma<T> {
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

  // The fragments of one half of a k-tile are loaded while the tensor cores read the other half's.
  template <class Instruction>
  __device__ void start_k_tile(typename T::Accumulators& acc, bool accumulate) {
    constexpr int kInHalf = T::kTileK / T::kInstructionK / 2 * T::kMmaTiles;
#pragma unroll
    for (int half = 0; half < 2; ++half) {
      const auto k_of = [&](int i) {
        return (half * kInHalf + i) / T::kMmaTiles * T::kInstructionK;
      };
      typename T::Transform::Fragment rows[kInHalf];
#pragma unroll
      for (int i = 0; i < kInHalf; ++i) {
        this->transform_.load(pipeline_.offset(), i % T::kMmaTiles, k_of(i), rows[i]);
      }
      mma_fence();
#pragma unroll
      for (int i = 0; i < kInHalf; ++i) {
        Instruction::multiply(&acc[i % T::kMmaTiles * T::kMmaAccumulators], rows[i],
                              this->columns_at(k_of(i)), accumulate || k_of(i) > 0);
      }
      mma_commit();
      mma_wait<1>();
      if (half == 0) pipeline_.consumer_release();
    }
    pipeline_.hold_and_advance();
  }
};

}  // namespace tilewright::wgmma
