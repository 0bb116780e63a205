// A warp's part of a tile's product: its accumulators, and the instructions that add to them.
#pragma once

#include "kernels/warp/fragments.cuh"

namespace tilewright::warp {

template <class T>
class Product {
  using Instruction = typename T::Instruction;
  using Accumulator = typename Instruction::Accumulator;
  using Word = typename Instruction::Word;
  static constexpr tw_type kInput = T::kKernel.a_type;
  static constexpr int kParts = kInput == TW_CF32 || kInput == TW_CF64 ? 2 : 1;

 public:
  using A = Fragments<Instruction, T::kGeometry.sums.a, kParts>;
  using B = Fragments<Instruction, T::kGeometry.sums.b, kParts>;

  // Only A is ever conjugated on the way, because a * conj(b) is conj(conj(a) * b).
  __device__ explicit Product(const Params& params)
      : sign_of_a_(params.conjugate_a != params.conjugate_b ? 1U << 31 : 0),
        conjugates_sums_(params.conjugate_b) {}

  __device__ void add(A a, B b) {
    if constexpr (kInput == TW_TF32) {
      transform(a.words[0], Element<TW_TF32>::round);
      transform(b.words[0], Element<TW_TF32>::round);
    }
    sweep(0, a, 0, b, 0);
    if constexpr (kParts == 2) {
      sweep(1, a, 0, b, 1);
      transform(a.words[1], [&](Word word) { return with_sign_of_a(word); });
      sweep(1, a, 1, b, 0);
      transform(a.words[1], [](Word word) { return -word; });
      sweep(0, a, 1, b, 1);
    }
  }

  // In the order of the SumMap. `patch` is shared memory that the warp has to itself.
  __device__ void finish(typename T::Sums& sums, uint32_t patch) const {
    constexpr int kEach = T::kSums / (kAlongM * kAlongN);
#pragma unroll
    for (int i = 0; i < kAlongM * kAlongN; ++i) {
      if constexpr (kHolding == Holding::kOpaque) {
        __syncwarp();  // The lanes read what others store, and then make way for the next store.
        Instruction::store(patch, accumulators_[0][i], T::kKernel.instruction.m);
        __syncwarp();
      }
#pragma unroll
      for (int j = 0; j < kEach; ++j) sums[i * kEach + j] = sum(i, j, patch);
    }
  }

 private:
  using Summed = Element<T::kKernel.accumulator>;
  static constexpr Holding kHolding = T::kGeometry.sums.a.holding;
  static constexpr int kAlongM = T::kGeometry.sums.a.fragments();
  static constexpr int kAlongN = T::kGeometry.sums.b.fragments();
  static constexpr int kAccumulators = Instruction::kAccumulators;

  // fp8 instructions keep too few bits of a long sum, so each starts from zero.
  static constexpr bool kAddsApart =
      (kInput == TW_E4M3 || kInput == TW_E5M2) && T::kKernel.arithmetic != TW_ARITHMETIC_FASTACC;

  template <int kCount, class Change>
  static __device__ void transform(Word (&words)[kCount], Change change) {
#pragma unroll
    for (Word& word : words) word = change(word);
  }

  [[nodiscard]] __device__ float with_sign_of_a(float value) const {
    return __uint_as_float(__float_as_uint(value) ^ sign_of_a_);
  }

  [[nodiscard]] __device__ double with_sign_of_a(double value) const {
    return __hiloint2double(__double2hiint(value) ^ sign_of_a_, __double2loint(value));
  }

  // Back and forth, so that each instruction shares an operand with the one before it.
  __device__ void sweep(int part, const A& a, int a_part, const B& b, int b_part) {
#pragma unroll
    for (int n = 0; n < kAlongN; ++n) {
#pragma unroll
      for (int i = 0; i < kAlongM; ++i) {
        const int m = n % 2 == 0 ? i : kAlongM - 1 - i;
        multiply(accumulators_[part][n * kAlongM + m], a.of(a_part, m), b.of(b_part, n));
      }
    }
  }

  static __device__ void multiply(Accumulator* sums, const Word* a, const Word* b) {
    if constexpr (kAddsApart) {
      Accumulator apart[kAccumulators] = {};
      Instruction::multiply(apart, a, b);
#pragma unroll
      for (int i = 0; i < kAccumulators; ++i) sums[i] += apart[i];
    } else {
      Instruction::multiply(sums, a, b);
    }
  }

  [[nodiscard]] __device__ typename T::Sum sum(int instruction, int index, uint32_t patch) const {
    const Accumulator* held = accumulators_[0][instruction];
    if constexpr (kHolding == Holding::kOpaque) {
      return Summed::widen(in_shared<typename Summed::Storage>(patch)[index * kLanes + T::lane()]);
    } else if constexpr (kParts == 2) {
      const Accumulator imag = accumulators_[1][instruction][index];
      return {held[index], conjugates_sums_ ? -imag : imag};
    } else if constexpr (kHolding == Holding::kSimt && T::kKernel.accumulator == TW_F32) {
      // Vector stores would tie each accumulator to the register bank of its element of A, and
      // halve the rate of FFMA. An addition cuts that tie.
      return held[index] + 0.0F;
    } else if constexpr (!T::kGeometry.sums.halves) {
      return held[index];
    } else if constexpr (kHolding == Holding::kSimt) {  // The sums of the even k, and of the odd.
      return Summed::widen(*held) + Summed::widen(*held >> 16);
    } else {
      return Summed::widen(held[index / 2] >> index % 2 * 16);
    }
  }

  Accumulator accumulators_[kParts][kAlongM * kAlongN][kAccumulators] = {};
  uint32_t sign_of_a_;
  bool conjugates_sums_;
};

}  // namespace tilewright::warp
