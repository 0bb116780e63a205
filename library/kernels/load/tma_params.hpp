// What the host prepares for TMA's loads and stores.
#pragma once

#include <cstdint>

namespace tilewright::wgmma {

// K-tiles that are prefetched into L2 while the previous kernel ends. More gained nothing.
constexpr int kPrefetchedKTiles = 4;

// A map of all memory has a "batch" at every aligned address, so that one map serves an array of
// pointers. A coordinate has only 31 bits, so the high bits of an address choose a segment.
// The map starts at the array itself, because TMA touches a map's start for a box that lies wholly
// beyond the matrix. Lower addresses are reached by wrapping around at 2^64.
struct AllMemory {
  static constexpr int kBatchBits = 4;
  static constexpr int kSegmentBits = 34;
  static constexpr uint32_t kExtent = 1 << 30;  // Of both coordinates.
};

// A CUtensorMap of (along a line, line, batch, segment). It is opaque, so kernels need not include
// cuda.h.
struct alignas(128) TensorMap {
  uint64_t opaque[16];
};

// How a kernel addresses a matrix through its tensor map.
struct MapUse {
  int length;      // Of the part of each line that the map covers; 0 if there is no map.
  int batch_step;  // 0 where all batches share one matrix, which a map's strides cannot express.
  bool constant;   // No earlier kernel is writing the matrix.
  bool used_once;  // It should not evict anything else from the L2 cache.

  // If the map is of all memory. `length` is then 0.
  const uintptr_t* addresses = nullptr;
  uintptr_t displacement = 0;  // Added to one, it gives the distance from the map's start.
  int length_if_aligned = 0;
};

// The boxes that load one k-tile of an operand: a BoxCover, and its tensor map.
struct BoxPlan {
  int panels;
  int box_rows;
  int bytes;
  int map;  // For the last panel, or for all panels if the operand is K-major.
};

// TMA is slow to fill boxes with zeros while other SMs load, so boxes end where the tile or the
// operand does. The rest of a stage keeps stale values, whose results are never stored.
struct TmaOperand {
  MapUse use;
  int last_start;  // Where the last tile starts, along m or n.
  int turns;       // The clusters that share the prefetch of a tile. A power of two.
  BoxPlan inner;   // For every tile but the last.
  BoxPlan last;
};

// A map for whole boxes, and one each for the smaller boxes of `inner` and `last`.
struct OperandMaps {
  TensorMap of[3];
};

// A grouped kernel's tile may have any number of tokens, and uses the smallest of these plans that
// covers them.
struct TokenPlans {
  static constexpr int kCount = 8;

  int shift = 0;  // From the index of a tile's last token to its plan.
  BoxPlan of[kCount]{};
};

}  // namespace tilewright::wgmma
