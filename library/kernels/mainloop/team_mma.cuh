// A skinny kernel's team multiplies its tile, on tensor cores or with plain multiply-adds.
#pragma once

#include "kernels/mainloop/team_readers.cuh"

namespace tilewright::skinny {

template <class T>
class TeamMma {
  using Accumulator = typename T::Accumulator;
  template <tw_type kType, int kSide, bool kIsA>
  using Reader = std::conditional_t<T::kIsMma, WarpReader<T, kType, kSide, kIsA>, ThreadReader<T, kType, kSide>>;
  using A = Reader<T::kKernel.a_type, T::kKernel.tile.m, true>;
  using B = Reader<T::kKernel.b_type, T::kKernel.tile.n, false>;
  static constexpr int kDepth = T::kKernel.tile.k;
  static constexpr int kPair = T::kIsMma ? 2 : 1;  // Neighbouring columns that a lane holds.

 public:
  __device__ TeamMma(const Params& params, Coord team)
      : layout_(params.layout),
        tile_(params.tiles.tile),
        team_(team),
        a_(layout_.a, team.m, count(layout_.teams.m), tile_.m, params.conjugate_a),
        b_(layout_.b, team.n, count(layout_.teams.n), tile_.n, params.conjugate_b) {}

  // The starts are those of the team's product, so all teams along k take the same path.
  __device__ __forceinline__ void multiply(uint32_t a_start, uint32_t b_start, int depth) {
    const int teams = count(layout_.teams.k);
    int k = 0;
    if (depth >= teams * kDepth) {
      with_access(a_, layout_.a, a_start, [&](auto of_a) __attribute__((always_inline)) {
        with_access(b_, layout_.b, b_start, [&](auto of_b) __attribute__((always_inline)) {
#pragma unroll 1
          do {
            k_block(of_a, of_b, a_start, b_start, k);
            k += teams * kDepth;
          } while (k + teams * kDepth <= depth);
        });
      });
    }
    if constexpr (T::kIsMma) {
      k += team_.k * kDepth;
      if (k >= depth) return;
      typename A::Fragment a;
      typename B::Fragment b;
      with_access(a_, layout_.a, a_start, [&](auto access) { a_.read(access, a, a_start, k, depth); });
      with_access(b_, layout_.b, b_start, [&](auto access) { b_.read(access, b, b_start, k, depth); });
      accumulate(a, b);
    } else {
#pragma unroll 1
      for (k += team_.k; k < depth; k += teams) {
        Accumulator a[A::kRows][1];
        Accumulator b[B::kRows][1];
        a_.read(AccessTag<Access::kElements>{}, a, a_start, k, 0);
        b_.read(AccessTag<Access::kElements>{}, b, b_start, k, 0);
        accumulate(a, b);
      }
    }
  }

  // Moves the accumulators into the team's slice of the staging buffer, and clears them.
  __device__ __forceinline__ void drain(Accumulator* staging) {
    const Box& box = layout_.staging;
    const Position step = layout_.swapped ? Position{box.pitch, 1} : Position{1, box.pitch};
    const Position first{a_.first_row(), b_.first_row() - T::group() + T::lane_in_group() * kPair};
    const Position room{team_.product < tile_.product ? tile_.m - first.m : 0, tile_.n - first.n};
    staging += team_.k * layout_.staging_slice + team_.product * box.batch_pitch + first.m * step.m + first.n * step.n;
#pragma unroll
    for (int i = 0; i < A::kRows; ++i) {
#pragma unroll
      for (int j = 0; j < B::kRows * kPair; ++j) {
        const Position at{a_.rows_to(i), b_.rows_to(j / kPair) + j % kPair};
        Accumulator& value = acc_[i][j / kPair][j % kPair];
        if (at.m < room.m && at.n < room.n) staging[at.m * step.m + at.n * step.n] = value;
        value = {};
      }
    }
  }

 private:
  static __device__ int count(const Divisor& teams) { return static_cast<int>(teams.value()); }

  template <class Own>
  static __device__ __forceinline__ void with_access(const Own& reader, const OperandLayout& layout, uint32_t start, auto visit) {
    const bool has_vectors = reader.has_vectors_at(start);
    if (has_vectors && layout.k_major) return visit(AccessTag<Access::kVectorsAlongK>{});
    if constexpr (Own::kHasVectorsAlongSide) {
      if (has_vectors) return visit(AccessTag<Access::kVectorsAlongSide>{});
    }
    visit(AccessTag<Access::kElements>{});
  }

  // The team's share of the k-block that starts at `k`.
  __device__ __forceinline__ void k_block(auto of_a, auto of_b, uint32_t a_start, uint32_t b_start, int k) {
    typename A::Word a[A::kRows][A::kWords];
    typename B::Word b[B::kRows][B::kWords];
    if constexpr (T::kIsMma) {
      a_.read(of_a, a, a_start, k + team_.k * kDepth);
      b_.read(of_b, b, b_start, k + team_.k * kDepth);
    } else {
      // Threads that take single elements in turn meet in fewer banks.
      constexpr bool kTakesRuns = of_a == Access::kVectorsAlongK || of_b == Access::kVectorsAlongK;
      const int first = k + team_.k * (kTakesRuns ? kDepth : 1);
      const int apart = kTakesRuns ? 1 : count(layout_.teams.k);
      a_.read(of_a, a, a_start, first, apart);
      b_.read(of_b, b, b_start, first, apart);
    }
    accumulate(a, b);
  }

  template <class WordA, class WordB, int kWords>
  __device__ __forceinline__ void accumulate(const WordA (&a)[A::kRows][kWords], const WordB (&b)[B::kRows][kWords]) {
    constexpr int kRows = T::kKernel.instruction.m / T::kGroups;
    constexpr int kStep = T::kIsMma ? kWords * T::kKernel.instruction.k / kDepth : 1;
#pragma unroll
    for (int word = 0; word < kWords; word += kStep) {
#pragma unroll
      for (int i = 0; i < A::kRows; i += kRows) {
#pragma unroll
        for (int j = 0; j < B::kRows; ++j) {
          const auto a_at = [&](int at) { return a[i + at % kRows][word + at / kRows]; };
          const auto b_at = [&](int at) { return b[j][word + at]; };
          const auto acc_at = [&](int at) -> auto& { return acc_[i + at / kPair][j][at % kPair]; };
          if constexpr (!T::kIsMma) {
            acc_at(0) = multiply_add(a_at(0), b_at(0), acc_at(0));
          } else if constexpr (T::kKernel.accumulator == TW_CF64) {
            complex_mma(a_at, b_at, acc_at);
          } else {
            mma(a_at, b_at, acc_at);
          }
        }
      }
    }
  }

  static __device__ __forceinline__ void complex_mma(const auto& a, const auto& b, const auto& acc) {
    const auto a_real = [&](int at) { return a(at).real; };
    const auto a_imag = [&](int at) { return a(at).imag; };
    const auto b_real = [&](int at) { return b(at).real; };
    const auto real_sums = [&](int at) -> auto& { return acc(at).real; };
    const auto imag_sums = [&](int at) -> auto& { return acc(at).imag; };
    mma(a_real, b_real, real_sums);
    mma(a_real, [&](int at) { return b(at).imag; }, imag_sums);
    mma(a_imag, [&](int at) { return -b(at).imag; }, real_sums);
    mma(a_imag, b_real, imag_sums);
  }

  // One instruction. Each argument gives a register by its number.
  static __device__ __forceinline__ void mma(const auto& a_at, const auto& b_at, const auto& acc_at) {
    using Instruction = typename T::Instruction;
    // An instruction that sums with too few bits starts from zero each time.
    constexpr bool kPromotes = Element<T::kKernel.a_type>::kNeedsPromotion;
    typename Instruction::Word a[Instruction::kWordsOfA];
    typename Instruction::Word b[Instruction::kWordsOfB];
    typename Instruction::Accumulator sums[Instruction::kAccumulators];
#pragma unroll
    for (int at = 0; at < Instruction::kWordsOfA; ++at) a[at] = a_at(at);
#pragma unroll
    for (int at = 0; at < Instruction::kWordsOfB; ++at) b[at] = b_at(at);
#pragma unroll
    for (int at = 0; at < Instruction::kAccumulators; ++at) sums[at] = kPromotes ? 0 : acc_at(at);
    Instruction::multiply(sums, a, b);
#pragma unroll
    for (int at = 0; at < Instruction::kAccumulators; ++at) {
      acc_at(at) = kPromotes ? acc_at(at) + sums[at] : sums[at];
    }
  }

  const Layout& layout_;
  const Coord& tile_;
  Coord team_;
  A a_;
  B b_;
  Accumulator acc_[A::kRows][B::kRows][kPair] = {};
};

}  // namespace tilewright::skinny
