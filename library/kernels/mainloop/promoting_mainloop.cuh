// The Hopper mainloop of accurate fp8, block scales and tf32x3. The tensor cores accumulate with
// too few bits, so they sum only a promotion interval, which the CUDA cores then add in f32.
#pragma once

#include "kernels/mainloop/warpgroup_mma.cuh"

namespace tilewright::wgmma {

template <class T>
class PromotingMainloop : public WarpgroupMma<T> {
 public:
  using WarpgroupMma<T>::WarpgroupMma;

  static __device__ void begin(typename T::Accumulators& acc) {
#pragma unroll
    for (Accumulator& value : acc) value = 0;
    pin_all(acc);
  }

  // The MMA tiles take turns with one set of temporary accumulators. While this consumer promotes
  // them, the tensor cores have only the other consumers' work, so the wait for the next stage
  // comes before the promotion. Where a k-tile is a single interval, that order was a fifth slower.
  template <class Instruction>
  __device__ void multiply(Instruction, typename T::Accumulators& acc, int /*k_tiles*/, int& left,
                           int pause) {
    constexpr PromotionInterval kInterval{T::kInstructionK,
                                          T::kKernel.arithmetic == TW_ARITHMETIC_TF32X3};
    constexpr int kTurns = T::kMmaTiles * T::kPolicy.depth / kInterval.depth();
    constexpr int kTemporaries = kMmaM * Instruction::kWidth / kGroupThreads;
    Accumulator temporary[kTemporaries] = {};
    IntervalScales<T, Instruction::kWidth> scales;
    const auto promote = [&](int mma_tile, bool ends_k_tile) {
      mma_wait<0>();
      if (ends_k_tile) pipeline_.consumer_release();
      pin_all(temporary);
#pragma unroll
      for (int i = 0; i < kTemporaries; ++i) {
        Accumulator& total = acc[mma_tile * T::kMmaAccumulators + i];
        total = T::kBlockScaled ? fmaf(temporary[i], scales[i], total) : total + temporary[i];
      }
      pin_all(temporary);
    };
#pragma unroll 1
    do {
      pipeline_.consumer_wait();
#pragma unroll
      for (int turn = 0; turn < kTurns; ++turn) {
        const int interval = turn / T::kMmaTiles;
        const int mma_tile = turn % T::kMmaTiles;
        const int k = interval * kInterval.depth();
        if constexpr (T::kBlockScaled) {
          scales.load(this->scale_addresses_, pipeline_.offset(), interval, mma_tile);
        }
        if constexpr (kTurns > 1) promote((turn + T::kMmaTiles - 1) % T::kMmaTiles, turn == 0);
        mma_fence();
#pragma unroll
        for (int i = 0; i < kInterval.products(); ++i) {
          const auto [of_a, of_b] = kInterval.product(i);
          this->template start<Instruction>(temporary, mma_tile, {k + of_a, k + of_b}, i > 0);
        }
        mma_commit();
        if constexpr (T::kBlockScaled) scales.multiply();
      }
      pipeline_.hold_and_advance();
      if constexpr (kTurns == 1) promote(0, true);
    } while (--left != pause);
    if constexpr (kTurns > 1) promote(T::kMmaTiles - 1, true);
  }

 private:
  using Accumulator = typename T::Accumulator;
  using WarpgroupMma<T>::pipeline_;
};

}  // namespace tilewright::wgmma
