// A warp's part of a tile's product, and of a gate's: the accumulators, and the instructions that
// add to them.
#pragma once

#include "kernels/warp/fragments.cuh"

namespace tilewright::warp {

template <class T>
class Product {
  using Instruction = typename T::Instruction;
  using Accumulator = typename Instruction::Accumulator;
  using Word = typename Instruction::Word;
  static constexpr tw_type kInput = T::kKernel.a_type;
  static constexpr int kParts = T::kParts;

 public:
  using A = Fragments<Instruction, T::kGeometry.sums.a, kParts>;
  using B = Fragments<Instruction, T::kGeometry.sums.b, kParts>;

  __device__ explicit Product(const Params& params)
      : conjugates_one_(params.conjugate_a != params.conjugate_b),
        conjugates_b_(params.conjugate_b),
        imag_sign_(conjugates_one_ != A::exchanges_parts(T::lane()) ? INT32_MIN : 0) {}

  __device__ void add(int product, A a, B b) {
    if constexpr (kInput == TW_TF32) {
      transform(a.words[0], Element<TW_TF32>::round);
      transform(b.words[0], Element<TW_TF32>::round);
    }
    if constexpr (kTotals == 2) {
      transform(a.words[1], [&](double imag) {
        return __hiloint2double(__double2hiint(imag) ^ imag_sign_, __double2loint(imag));
      });
    }
    // Back and forth, so that each instruction shares an operand with the one before it.
#pragma unroll
    for (int j = 0; j < kAlongN * kParts; ++j) {
      const int b_part = j % kParts;
      A signed_a = a;
      if constexpr (kTotals == 2) {
        // The product of the two imaginary parts counts against the real total.
        if (b_part == 1) transform(signed_a.words[1], [](double imag) { return -imag; });
      }
#pragma unroll
      for (int step = 0; step < kAlongM * kParts; ++step) {
        const int i = j % 2 == 0 ? step : kAlongM * kParts - 1 - step;
        const int a_part = i % kParts;
        const int total = kTotals == 2 ? a_part ^ b_part : a_part + 2 * b_part;
        multiply(accumulators_[product][total][j / kParts * kAlongM + i / kParts],
                 signed_a.of(a_part, i / kParts), b.of(b_part, j / kParts));
      }
    }
  }

  // In the order of the SumMap. `patch` is shared memory that the warp has to itself.
  __device__ void finish(typename T::Sums& sums, uint32_t patch) const {
    constexpr int kInstructions = kAlongM * kAlongN;
    constexpr int kEach = T::kSums / kInstructions;
#pragma unroll
    for (int i = 0; i < T::kProducts * kInstructions; ++i) {
      const auto& held = accumulators_[i / kInstructions][0][i % kInstructions];
      if constexpr (kHolding == Holding::kOpaque) {
        __syncwarp();  // The lanes read what others store, and then make way for the next store.
        Instruction::store(patch, held, T::kKernel.instruction.m);
        __syncwarp();
      }
#pragma unroll
      for (int j = 0; j < kEach; ++j) {
        if constexpr (kParts == 2) {
          const auto [real, imag] = complex_sum(i, j);
          sums[i * kEach + j] = real;
          sums[T::kSums + i * kEach + j] = imag;
        } else {
          sums[i * kEach + j] = real_sum(held, j, patch);
        }
      }
    }
  }

 private:
  using Sum = typename T::Sum;
  using Summed = Element<T::kKernel.accumulator>;
  static constexpr Holding kHolding = T::kGeometry.sums.a.holding;
  static constexpr int kAlongM = T::kGeometry.sums.a.fragments();
  static constexpr int kAlongN = T::kGeometry.sums.b.fragments();
  static constexpr int kAccumulators = Instruction::kAccumulators;

  // cf64 has a real and an imaginary total. cf32 sums its four real products apart: if two shared
  // an accumulator, one of them would find it in the register bank of its own operand, and wait.
  static constexpr int kTotals = kInput == TW_CF32 ? 4 : kParts;

  // fp8 instructions keep too few bits of a long sum, so each starts from zero.
  static constexpr bool kAddsApart =
      (kInput == TW_E4M3 || kInput == TW_E5M2) && T::kKernel.arithmetic != TW_ARITHMETIC_FASTACC;

  template <int kCount, class Change>
  static __device__ void transform(Word (&words)[kCount], Change change) {
#pragma unroll
    for (Word& word : words) word = change(word);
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

  [[nodiscard]] __device__ Sum complex_sum(int instruction, int index) const {
    const auto total = [&](int which) { return accumulators_[0][which][instruction][index]; };
    const auto sign = [](bool minus) { return Accumulator(minus ? -1 : 1); };
    if constexpr (kTotals == 4) {
      return {total(0) - sign(conjugates_one_) * total(3),
              sign(conjugates_b_) * (total(2) + sign(conjugates_one_) * total(1))};
    } else {
      static_assert(!B::kReadsPartsApart);
      // With its parts exchanged and that sign, a row of A was multiplied by i or -i.
      const Sum sum = A::exchanges_parts(T::lane())
                          ? Sum{sign(!conjugates_one_) * total(1), sign(conjugates_one_) * total(0)}
                          : Sum{total(0), total(1)};
      return {sum.real, sign(conjugates_b_) * sum.imag};
    }
  }

  static __device__ Sum real_sum(const Accumulator* held, int index, uint32_t patch) {
    if constexpr (kHolding == Holding::kOpaque) {
      return Summed::widen(in_shared<typename Summed::Storage>(patch)[index * kLanes + T::lane()]);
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

  Accumulator accumulators_[T::kProducts][kTotals][kAlongM * kAlongN][kAccumulators] = {};
  // Only A and the sums are ever conjugated, because a * conj(b) is conj(conj(a) * b).
  bool conjugates_one_;
  bool conjugates_b_;
  int imag_sign_;
};

}  // namespace tilewright::warp
