// Where elements lie in shared memory and in registers, as TMA and wgmma expect them.
#pragma once

#include <cstdint>

#include "kernels/arithmetic.hpp"

namespace tilewright::wgmma {

constexpr int kGroupThreads = 128;  // A warpgroup.
constexpr int kMmaM = 64;           // The rows of a wgmma instruction.
constexpr int kSwizzleRepeat = 1024;

// Lines of a matrix, cut into panels that are `swizzle` bytes wide. A panel has a row for each
// line. Within a row, 16-byte units are permuted by the row's address, to spread them over banks.
struct Panels {
  int swizzle;  // Multiples of 16 other than 128, 64 and 32 are not permuted.
  int rows;

  [[nodiscard]] constexpr int panel_bytes() const { return rows * swizzle; }

  // The address that TMA and wgmma are given; they apply the permutation themselves.
  [[nodiscard]] constexpr uint32_t plain_offset(uint32_t byte, uint32_t row) const {
    return byte / swizzle * panel_bytes() + row * swizzle + byte % swizzle;
  }

  // Where a byte really is, if the first panel starts on a multiple of 1,024.
  [[nodiscard]] constexpr uint32_t offset(uint32_t byte, uint32_t row) const {
    const uint32_t permutation = 128 % swizzle == 0 ? (row * swizzle / 128 * 16) % swizzle : 0;
    return byte / swizzle * panel_bytes() + row * swizzle + ((byte % swizzle) ^ permutation);
  }
};

// The TMA boxes that cover the first part of a tile's side. A box that is narrower than the swizzle
// still takes whole rows of a panel.
struct BoxCover {
  int panels;
  int box_rows;
  int last_box_bytes;  // Along a line, in the last panel.
  int bytes;           // Of all the boxes.
};

// A stage's tile of A or B. Its side is the tile's m or n.
struct OperandTile {
  int side;
  int depth;
  int element_bytes;
  bool k_major;
  int swizzle;

  [[nodiscard]] constexpr int bytes() const { return side * depth * element_bytes; }
  [[nodiscard]] constexpr int line_length() const { return k_major ? depth : side; }
  [[nodiscard]] constexpr Panels panels() const { return {swizzle, k_major ? side : depth}; }

  [[nodiscard]] constexpr uint32_t plain_offset(int along_side, int k) const {
    return k_major ? panels().plain_offset(k * element_bytes, along_side)
                   : panels().plain_offset(along_side * element_bytes, k);
  }

  // The least that covers `part` of the side, if the rows of a panel are loaded in so many boxes.
  [[nodiscard]] constexpr BoxCover cover(int part, int boxes) const {
    // A box starts on a multiple of 128 bytes, and its lines are multiples of 16.
    const int box_rows = round_up(ceil_div(k_major ? part : depth, boxes), 128 / swizzle);
    const int line_bytes = round_up((k_major ? depth : part) * element_bytes, 16);
    const int panels = ceil_div(line_bytes, swizzle);
    return {panels, box_rows, line_bytes - (panels - 1) * swizzle, boxes * box_rows * line_bytes};
  }

  // From the tile's start to the end of the last box.
  [[nodiscard]] constexpr int room_for(const BoxCover& cover, int boxes) const {
    return round_up((cover.panels - 1) * panels().panel_bytes() + boxes * cover.box_rows * swizzle,
                    kSwizzleRepeat);
  }

  // The wgmma matrix descriptor of the part that starts at this shared-memory address.
  [[nodiscard]] constexpr uint64_t descriptor(uint32_t address) const {
    const uint64_t next_panel = panels().panel_bytes();
    const uint64_t next_eight_rows = 8 * swizzle;
    // Unswizzled (only ever MN-major), the two distances trade fields. K-major has no use for
    // the first, because an instruction's k lies within one panel.
    const uint64_t leading = swizzle == 16 ? next_eight_rows : (k_major ? 16 : next_panel);
    const uint64_t stride = swizzle == 16 ? next_panel : next_eight_rows;
    const uint64_t mode = swizzle == 128 ? 1 : (swizzle == 64 ? 2 : (swizzle == 32 ? 3 : 0));
    return (address % (1 << 18) / 16) | (leading / 16 << 16) | (stride / 16 << 32) | (mode << 62);
  }
};

// The place in an MMA tile of one of a thread's accumulators.
constexpr Position place_of_accumulator(uint32_t thread, int index) {
  return {static_cast<int>(thread / 32 * 16 + thread % 32 / 4) + index / 2 % 2 * 8,
          static_cast<int>(thread % 4 * 2) + index / 4 * 8 + index % 2};
}

// stmatrix and ldmatrix move 16 x 16 of an MMA tile. Each thread gives the address of eight
// elements, which start here. They are of one column if transposed, and otherwise of one row.
constexpr Position place_of_matrix_row(uint32_t thread, bool transposed) {
  const int line = static_cast<int>(thread % 8);
  return {static_cast<int>(thread / 32 * 16 + thread / 8 % 2 * 8) + (transposed ? 0 : line),
          static_cast<int>(thread % 32 / 16 * 8) + (transposed ? line : 0)};
}

constexpr int kFragmentWords = 4;

// Where a thread reads its fragment of an instruction's rows, in an MN-major tile of tf32. Word i
// is in row lane / 4 + 8 (i % 2) of its warp's 16, at k = lane % 4 + 4 (i / 2).
struct TransposedLayout {
  OperandTile tile;

  // Half of a warp reads words 2 and 3 before 0 and 1, which puts the halves in different banks.
  static constexpr bool starts_late(uint32_t thread) { return thread / 16 % 2 != 0; }

  [[nodiscard]] constexpr uint32_t first_offset(uint32_t thread) const {
    return tile.panels().offset(4 * place_of_accumulator(thread, 0).m,
                                thread % 4 + (starts_late(thread) ? 4 : 0));
  }

  // From the address of a thread's first read. Flipping a bit commutes with the swizzle.
  [[nodiscard]] constexpr uint32_t moved(uint32_t first, int mma_tile, int k, int read) const {
    const uint32_t within = tile.panels().offset(read % 2 * 32, read / 2 * 4);
    return (first ^ within) + tile.plain_offset(mma_tile * kMmaM, k);
  }
};

}  // namespace tilewright::wgmma
