// The host half of a kernel family: its launch, and its part of the cost model.
#pragma once

#include "kernels/entry.hpp"
#include "kernels/scheduler/schedule.hpp"
#include "runtime/algorithms/tiled/split.hpp"
#include "runtime/launch/grid.hpp"

namespace tilewright {

// A block's requests to the L2 cache for an operand, in one k-tile.
struct Reads {
  static constexpr float kAllDiffer = 1e6;

  float requests;  // Of 128 bytes.
  float tiles;  // That differ among the blocks. The fewer, the more requests are merged on the way.
};

// What one block of a kernel takes on one problem, in cycles of the GPU's highest clock.
struct TileCost {
  float multiply;    // A k-tile's arithmetic.
  float load_alone;  // A k-tile's loads, if the other SMs are idle.
  Reads a;
  Reads b;
  float rows_of_zeros;  // That a tile's loads fill in beyond k.
  float writes;         // A tile's requests to the cache for D.
  float power;       // What a k-tile loses to a lower clock if all SMs work, apart from the reads.
  float start;       // Until the first k-tile, if the other SMs are idle.
  float between;     // From a tile's last k-tile to the next tile's first, apart from the stores.
  float store;       // A tile's epilogue.
  float store_seen;  // The share of it that the next tile waits for.
  float store_partials;  // What a parallel split's partial sums take beyond that.
  int store_parts;       // Among how many blocks a cluster split can divide it.
  bool shares_sm;        // The next kernel's block fits beside it.

  int blocks_on_sm = 0;  // That work side by side, and together have these times.
};

// Nothing is copied if `to` is null.
struct Repack {
  Matrix from;
  Matrix to;  // Laid out as packed() says.
};

struct Family {
  // An SM's multiply-adds of the kernel's elements, roughly. A complex one counts once.
  float (*products_per_cycle)(const tw_kernel& kernel, const Device& device);

  TileCost (*tile_cost)(const KernelEntry& entry, const Problem& problem, const Tiling& tiling,
                        const Device& device);

  bool (*splits_in_cluster)(const KernelEntry& entry);

  // The sides fit an int, and A and B have the kernel's layout and alignment.
  void (*launch)(const KernelEntry& entry, const Problem& problem, const Tiling& tiling,
                 const Schedule& schedule, const Partials& partials, const Queue& queue);

  // Null where no kernel needs a copy. A pointer, so that only builds that need it link it.
  void (*repack)(const Repack& a, const Repack& b, const Queue& queue);
};

}  // namespace tilewright
