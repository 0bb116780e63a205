// The base of Hopper's mainloops: a consumer's end of the pipeline, and where it reads a stage.
#pragma once

#include "kernels/arch/wgmma.cuh"
#include "kernels/mainloop/block_scales.cuh"
#include "kernels/mainloop/pipeline.cuh"
#include "kernels/mainloop/promotion_interval.hpp"

namespace tilewright::wgmma {

template <class T>
class WarpgroupMma {
 public:
  __device__ WarpgroupMma(const Stages& stages, uint32_t shared, int consumer, int blocks)
      : pipeline_(stages, shared), transform_(shared + (T::kSwap ? stages.b_start : 0), consumer) {
    pipeline_.join_as_consumer(blocks);
    if constexpr (T::kBlockScaled) {
      scale_addresses_ = ScaleAddresses::of<T>(stages, shared, consumer);
    }
    constexpr OperandTile kA = T::kA;
    constexpr OperandTile kB = T::kB;
    const Position part = T::part_of(consumer);
    a_ = kA.descriptor(shared + kA.plain_offset(part.m, 0));
    b_ = kB.descriptor(shared + stages.b_start + kB.plain_offset(part.n, 0));
  }

  // The accumulators need no clearing, because a tile's first wgmma overwrites them.
  static __device__ void begin(typename T::Accumulators& acc) { pin_all(acc); }

  // For a consumer whose part lies beyond D. Multiplying stale values would cost power, and so slow
  // the other SMs.
  __device__ void skip(int& left, int pause) {
#pragma unroll 1
    for (; left != pause; --left) {
      pipeline_.consumer_wait();
      pipeline_.hold_and_advance();
      __syncwarp();  // No wgmma keeps the lanes together, and a late one could miss the phase.
      pipeline_.consumer_release();
    }
  }

  __device__ void finish(typename T::Accumulators& acc) {
    mma_wait<0>();
    pin_all(acc);
    pipeline_.consumer_release();
  }

 protected:
  // Starts one wgmma whose operands both lie in the current stage.
  template <class Instruction>
  __device__ void start(typename T::Accumulator* acc, int mma_tile, MmaOffsets k,
                        bool accumulate) const {
    constexpr OperandTile kA = T::kA;
    constexpr OperandTile kB = T::kB;
    const Position first = T::in_d({T::first_row_of(mma_tile), 0});
    const uint64_t a = in_stage(a_, kA.plain_offset(first.m, k.of_a));
    const uint64_t b = in_stage(b_, kB.plain_offset(first.n, k.of_b));
    if constexpr (T::kSwap) {
      Instruction::template multiply<!kB.k_major, !kA.k_major>(acc, b, a, accumulate);
    } else {
      Instruction::template multiply<!kA.k_major, !kB.k_major>(acc, a, b, accumulate);
    }
  }

  // The descriptor of the operand that feeds the instruction's columns.
  [[nodiscard]] __device__ uint64_t columns_at(int k) const {
    constexpr OperandTile kTile = T::kColumnOperand;
    return in_stage(T::kSwap ? a_ : b_, kTile.plain_offset(0, k));
  }

  Pipeline<T> pipeline_;
  typename T::Transform transform_;  // For the operand of the rows, if it passes through registers.
  ScaleAddresses scale_addresses_{};

 private:
  [[nodiscard]] __device__ uint64_t in_stage(uint64_t descriptor, uint32_t offset) const {
    return advance_descriptor(descriptor, pipeline_.offset() + offset);
  }

  uint64_t a_;
  uint64_t b_;
};

}  // namespace tilewright::wgmma
