// All that the skinny algorithm chooses for a problem.
#pragma once

#include "runtime/algorithms/skinny/blocking.hpp"
#include "runtime/algorithms/tiled/split.hpp"
#include "runtime/launch/device.hpp"

namespace tilewright::skinny {

// How tiles cover a panel.
struct Cover {
  Coord size;
  Coord tiles;
  int Coord::* streamed;  // The side along which a block takes one tile after another.

  [[nodiscard]] int streamed_tiles() const { return tiles.*streamed; }

  // The tiles of the other sides.
  [[nodiscard]] int64_t rows() const {
    Coord others = tiles;
    others.*streamed = 1;
    return int64_t{others.m} * others.n * others.product;
  }
};

struct Design {
  const KernelEntry* entry;
  Blocking blocking;
  Panel panel;  // The whole problem, unless its tiles are too many to number.
  Cover cover;
  tw_split split = TW_SPLIT_NONE;
  int parts = 1;  // Of the streamed side. If that is k, they are the split's slices.

  // With one part.
  static std::optional<Design> of(const KernelEntry& entry, const Problem& problem,
                                  const Operands& operands, Choice choice);

  // As many as there may be, up to `count`. Nothing if such a split is not possible.
  [[nodiscard]] std::optional<Design> in_parts(int64_t count, tw_split mode, const Problem& problem,
                                               const Operands& operands) const;

  [[nodiscard]] const tw_kernel& kernel() const { return entry->description; }
  [[nodiscard]] bool streams_k() const { return cover.streamed == &Coord::k; }
  [[nodiscard]] int slices() const { return streams_k() ? parts : 1; }
  [[nodiscard]] int64_t blocks() const { return cover.rows() * parts; }
  [[nodiscard]] int tiles_of_block() const { return ceil_div(cover.streamed_tiles(), parts); }

  [[nodiscard]] int staging_start() const;
  [[nodiscard]] int shared_bytes() const;
  [[nodiscard]] int blocks_per_sm(const Device& device) const;
  [[nodiscard]] size_t scratch_bytes() const;
};

Cover cover_of(Coord tile, const Panel& panel, int64_t k, bool swapped);

}  // namespace tilewright::skinny
