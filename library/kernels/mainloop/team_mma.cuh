// A skinny kernel's team multiplies its tile, on tensor cores or with plain multiply-adds.
#pragma once

#include "kernels/arch/compiler_hints.cuh"
#include "kernels/mainloop/team_readers.cuh"

namespace tilewright::skinny {

template <class T>
class TeamMma {
  using Accumulator = typename T::Accumulator;
  template <tw_type kType, int kSide, bool kIsA>
  using Reader = std::conditional_t<T::kIsMma, WarpReader<T, kType, kSide, kIsA>,
                                    ThreadReader<T, kType, kSide>>;
  using A = Reader<T::kKernel.a_type, T::kKernel.tile.m, true>;
  using B = Reader<T::kKernel.b_type, T::kKernel.tile.n, false>;
  static constexpr int kDepth = T::kKernel.tile.k;
  static constexpr int kPair = T::kIsMma ? 2 : 1;  // Neighbouring columns that a lane holds.

 public:
  __device__ TeamMma(const Params& params, Coord team)
      : layout_(params.layout),
        k_team_(team.k),
        a_(layout_.a, team.m, count(layout_.teams.m), params.tiles.tile.m, params.conjugate_a),
        b_(layout_.b, team.n, count(layout_.teams.n), params.tiles.tile.n, params.conjugate_b) {
    const Coord& tile = params.tiles.tile;
    const Box& box = layout_.staging;
    const Position first{a_.first_row(), b_.first_row() - T::group() + T::lane_in_group() * kPair};
    const BoxCoord place = layout_.swapped ? BoxCoord{first.n, first.m, team.product}
                                           : BoxCoord{first.m, first.n, team.product};
    first_sum_ = opaque((team.k * layout_.staging_slice + box.offset_of(place)) * kBytes);
    room_ = {team.product < tile.product ? tile.m - first.m : 0, tile.n - first.n};
  }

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
      k += k_team_ * kDepth;
      if (k >= depth) return;
      typename A::Fragment a;
      typename B::Fragment b;
      with_access(a_, layout_.a, a_start,
                  [&](auto access) { a_.read(access, a, a_start, k, depth); });
      with_access(b_, layout_.b, b_start,
                  [&](auto access) { b_.read(access, b, b_start, k, depth); });
      accumulate(a, b);
    } else {
#pragma unroll 1
      for (k += k_team_; k < depth; k += teams) {
        Accumulator a[A::kRows][1];
        Accumulator b[B::kRows][1];
        a_.read(AccessTag<Access::kElements>{}, a, a_start, k, 0);
        b_.read(AccessTag<Access::kElements>{}, b, b_start, k, 0);
        accumulate(a, b);
      }
    }
  }

  // Moves the accumulators into the team's slice of the staging buffer, and clears them.
  __device__ __forceinline__ void drain(uint32_t staging) {
    // With a constant step along D's columns, most offsets are part of the instruction.
    const int pitch = layout_.staging.pitch * kBytes;
    if (layout_.swapped) {
      store(staging, {pitch, kBytes});
    } else if (stores_vectors()) {
      store<kSumsInVector>(staging, {kBytes, pitch});
    } else {
      store(staging, {kBytes, pitch});
    }
    for (auto& row : acc_) {
      for (auto& pair : row) {
        for (Accumulator& value : pair) value = {};
      }
    }
  }

 private:
  static constexpr int kBytes = sizeof(Accumulator);
  static constexpr int kSumsInVector = T::kIsMma ? 1 : vector_length(A::kRows, kBytes);

  static __device__ int count(const Divisor& teams) { return static_cast<int>(teams.value()); }

  // A thread whose rows are neighbours would meet others in the banks if it stored them singly.
  [[nodiscard]] __device__ bool stores_vectors() const {
    const int strides = layout_.staging.pitch | layout_.staging.batch_pitch;
    return kSumsInVector > 1 && layout_.a.reads_vectors && !layout_.a.k_major &&
           strides % kSumsInVector == 0;
  }

  template <int kWidth = 1>
  __device__ __forceinline__ void store(uint32_t staging, Position step) const {
    // Opaque, or the compiler would keep every offset and predicate in a register for all the
    // tiles.
    const Position room{opaque(room_.m), opaque(room_.n)};
#pragma unroll
    for (int j = 0; j < B::kRows * kPair; ++j) {
      const int column = b_.rows_to(j / kPair) + j % kPair;
      const uint32_t first = staging + first_sum_ + column * step.n;
#pragma unroll
      for (int i = 0; i < A::kRows; i += kWidth) {
        Vector<Accumulator, kWidth> sums;
#pragma unroll
        for (int at = 0; at < kWidth; ++at) {
          sums.values[at] = acc_[i + at][j / kPair][j % kPair];
          // An addition keeps a vector from tying the accumulators to register banks, as in
          // WarpMma.
          if constexpr (kWidth > 1) sums.values[at] += Accumulator{};
        }
        if (a_.rows_to(i) < room.m && column < room.n)
          write_shared(first + a_.rows_to(i) * step.m, sums);
      }
    }
  }

  template <class Own>
  static __device__ __forceinline__ void with_access(const Own& reader, const OperandLayout& layout,
                                                     uint32_t start, auto visit) {
    const bool has_vectors = reader.has_vectors_at(start);
    if (has_vectors && layout.k_major) return visit(AccessTag<Access::kVectorsAlongK>{});
    if constexpr (Own::kHasVectorsAlongSide) {
      if (has_vectors) return visit(AccessTag<Access::kVectorsAlongSide>{});
    }
    visit(AccessTag<Access::kElements>{});
  }

  // The team's share of the k-block that starts at `k`.
  __device__ __forceinline__ void k_block(auto of_a, auto of_b, uint32_t a_start, uint32_t b_start,
                                          int k) {
    typename A::Word a[A::kRows][A::kWords];
    typename B::Word b[B::kRows][B::kWords];
    if constexpr (T::kIsMma) {
      a_.read(of_a, a, a_start, k + k_team_ * kDepth);
      b_.read(of_b, b, b_start, k + k_team_ * kDepth);
    } else {
      // Threads that take single elements in turn meet in fewer banks.
      constexpr bool kTakesRuns = of_a == Access::kVectorsAlongK || of_b == Access::kVectorsAlongK;
      const int first = k + k_team_ * (kTakesRuns ? kDepth : 1);
      const int apart = kTakesRuns ? 1 : count(layout_.teams.k);
      a_.read(of_a, a, a_start, first, apart);
      b_.read(of_b, b, b_start, first, apart);
    }
    accumulate(a, b);
  }

  template <class WordA, class WordB, int kWords>
  __device__ __forceinline__ void accumulate(const WordA (&a)[A::kRows][kWords],
                                             const WordB (&b)[B::kRows][kWords]) {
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

  static __device__ __forceinline__ void complex_mma(const auto& a, const auto& b,
                                                     const auto& acc) {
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
  static __device__ __forceinline__ void mma(const auto& a_at, const auto& b_at,
                                             const auto& acc_at) {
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
  int k_team_;
  A a_;
  B b_;
  uint32_t first_sum_;  // The offset of the first accumulator in the staging buffer.
  Position room_;       // From there to the end of the block's tile.
  Accumulator acc_[A::kRows][B::kRows][kPair] = {};
};

}  // namespace tilewright::skinny
