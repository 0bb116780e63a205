// Which elements of a warp's part of a tile each lane holds, for each kind of instruction.
#pragma once

#include "kernels/warp/stage_layout.hpp"

namespace tilewright::warp {

enum class Holding {
  kSimt,       // 8 x 4 lanes each multiply their own rows by their own columns.
  kQuads,      // mma: four lanes share a row of a block, which is 8 rows by 4 words.
  kQuadPairs,  // Volta's mma: 2 x 2 groups of eight lanes each multiply 8 x 8 x 4.
  kOpaque,     // wmma: only its own loads and stores know.
};

// A lane's place among 8 x 4. Shared memory serves 16-byte reads twice as fast if lanes read the
// same in pairs, as here they do for both A and B.
constexpr Position simt_lane(unsigned lane) {
  return {static_cast<int>(lane / 2 % 8), static_cast<int>(lane % 2 + lane / 16 * 2)};
}

// Where the rows and columns of a lane's quad start. A quad pair takes them 8 apart, and not side
// by side, so that half a warp reads neighbouring lines.
constexpr Position quad_corner(unsigned lane) {
  return {static_cast<int>((lane & 4) + lane / 16 * 8),
          static_cast<int>((lane & 8) / 2 + lane / 16 * 8)};
}

// What a warp reads of A or B for one round of instructions: a row of fragments, end to end.
struct FragmentMap {
  Holding holding;
  bool is_a;
  Operand operand;
  int extent;  // The warp's part of the side.
  Place step;  // What one instruction takes in the whole warp.
  int longest_run = 4;

  [[nodiscard]] constexpr int fragments() const { return extent / step.side; }

  // Whether a read is an ldmatrix, for which a lane's place is that of the row that it points to.
  [[nodiscard]] constexpr bool reads_matrices() const {
    return holding == Holding::kQuads &&
           (operand.bits == 16 || (operand.k_major && operand.bits <= 32));
  }

  // The simt values, or the blocks, that one read takes.
  [[nodiscard]] constexpr int run() const {
    if (reads_matrices()) return lesser(4, blocks() & -blocks());
    if (holding != Holding::kSimt) return 1;
    const int vector = 8 * kVectorBytes / (operand.held_bits * step.k);
    return lesser(lesser(vector, longest_run), fragments() & -fragments());
  }

  [[nodiscard]] constexpr int reads() const {
    return (holding == Holding::kQuads ? blocks() : fragments()) / run();
  }

  // Of a lane's first read.
  [[nodiscard]] constexpr Place first(unsigned lane) const {
    const auto mine = [&](Position both) { return is_a ? both.m : both.n; };
    const auto in_quad = static_cast<int>(lane % 4);
    if (holding == Holding::kSimt) return {mine(simt_lane(lane)) * run(), 0};
    if (holding == Holding::kOpaque) return {};
    if (holding == Holding::kQuadPairs) {
      return Place{mine(quad_corner(lane)), 0} + operand.place(0, in_quad);
    }
    if (!reads_matrices()) return {static_cast<int>(lane / 4), in_quad};
    return block(lane / 8 % run()) + operand.place(0, static_cast<int>(lane % 8));
  }

  // From a lane's first read to another.
  [[nodiscard]] constexpr Place offset(int read) const {
    return holding == Holding::kQuads ? block(read * run()) : Place{read * run() * step.side, 0};
  }

 private:
  [[nodiscard]] constexpr int block_k() const { return 4 * ceil_div(32, operand.bits); }
  [[nodiscard]] constexpr int blocks() const { return extent / 8 * (step.k / block_k()); }

  // In the order of the instruction's registers.
  [[nodiscard]] constexpr Place block(unsigned index) const {
    const unsigned high = step.side / 8;
    const unsigned deep = step.k / block_k();
    return {static_cast<int>(index / (high * deep) * step.side + index % high * 8),
            static_cast<int>(index / high % deep) * block_k()};
  }
};

// A lane's sums: instruction by instruction, first along m.
struct SumMap {
  FragmentMap a;
  FragmentMap b;
  bool halves;  // They were summed in f16.

  [[nodiscard]] constexpr int per_instruction() const { return a.step.side * b.step.side / kLanes; }
  [[nodiscard]] constexpr int count() const { return a.extent * b.extent / kLanes; }

  // Lanes differ only within this many columns.
  [[nodiscard]] constexpr int period() const {
    return b.step.side * (b.holding == Holding::kSimt ? b.run() : 1);
  }

  // Those columns leave together, dealt to the lanes like a step of an operand with columns for k.
  [[nodiscard]] constexpr Deal runs(int sum_bits, int rows) const {
    return {{{a.extent, period()}, sum_bits, false, 0, sum_bits, 0, 0}, kLanes, rows};
  }

  [[nodiscard]] constexpr Position first(unsigned lane) const {
    const auto bits = [&](unsigned mask) { return static_cast<int>(lane & mask); };
    switch (a.holding) {
      case Holding::kSimt: return {a.first(lane).side, b.first(lane).side};
      case Holding::kQuads: return {bits(28) / 4, 2 * bits(3)};
      case Holding::kQuadPairs:
        return {quad_corner(lane).m + bits(halves ? 3 : 1), bits(8) / 2 + (halves ? 0 : bits(2))};
      // Each fragment has been stored column by column, and read back by the lanes in turn.
      default: return {bits(a.step.side - 1), bits(kLanes - 1) / a.step.side};
    }
  }

  // From a lane's first sum to another.
  [[nodiscard]] constexpr Position offset(int sum) const {
    const int instruction = sum / per_instruction();
    const Position corner{start(a, instruction % a.fragments()),
                          start(b, instruction / a.fragments())};
    return corner + within_instruction(sum % per_instruction());
  }

 private:
  static constexpr int start(const FragmentMap& map, int fragment) {
    const int run = map.holding == Holding::kSimt ? map.run() : 1;
    return fragment / run * run * map.step.side + fragment % run;
  }

  [[nodiscard]] constexpr Position within_instruction(int sum) const {
    switch (a.holding) {
      case Holding::kQuads: return {sum / 2 * 8, sum % 2};
      case Holding::kQuadPairs: return {halves ? 0 : sum & 2, sum / 4 * 8 + sum % (halves ? 4 : 2)};
      default: return {0, sum * kLanes / a.step.side};
    }
  }
};

}  // namespace tilewright::warp
