// How tiles cover a problem.
#pragma once

#include <numeric>

#include "kernels/arithmetic.hpp"
#include "runtime/algorithms/tiled/panels.hpp"

namespace tilewright {

// What a plan may change in a kernel. Zeros leave it as it is, or in a request are to be
// chosen.
struct Blocking {
  int tile_width = 0;
  tw_shape cluster{};
};

inline int blocks_in(tw_shape cluster) { return cluster.m * cluster.n; }

inline bool has_fixed_cluster(const tw_kernel& kernel) {
  return blocks_in(kernel.most_cluster) == blocks_in(kernel.cluster);
}

// Counted in clusters' tiles.
struct Tiling {
  tw_shape tile;  // A block's: the kernel's, or a narrower one.
  tw_shape cluster;
  int64_t along_m;
  int64_t along_n;
  int64_t batches;
  int64_t k_tiles;
  int band_width = 1;  // Of the plan. Only groups take it from here.

  [[nodiscard]] int64_t tiles() const { return along_m * along_n * batches; }
  [[nodiscard]] int blocks() const { return blocks_in(cluster); }
};

// A tile's width is the side that a plan may narrow. It is 0 if the kernel has none.
inline int width_of(tw_shape tile, const tw_kernel& kernel) {
  if (kernel.least_tile.m < kernel.tile.m) return tile.m;
  return kernel.least_tile.n < kernel.tile.n ? tile.n : 0;
}

// A width of 0 is the kernel's own.
inline tw_shape tile_of(const tw_kernel& kernel, int width) {
  tw_shape tile = kernel.tile;
  if (width != 0) (kernel.least_tile.m < tile.m ? tile.m : tile.n) = width;
  return tile;
}

inline tw_shape cluster_of(const tw_kernel& kernel, Blocking blocking) {
  return blocking.cluster.m != 0 ? blocking.cluster : kernel.cluster;
}

// It ignores a width that makes more tiles than a schedule can number.
inline Tiling tiling_of(const tw_kernel& kernel, Blocking blocking, const Panel& panel, int64_t k) {
  // The selector does this for every kernel, and 64-bit division is slow.
  const auto count = [](uint32_t side, uint32_t tile) { return ceil_div(side, tile); };
  const tw_shape tile = tile_of(kernel, blocking.tile_width);
  const tw_shape cluster = cluster_of(kernel, blocking);
  const Tiling tiling{.tile = tile,
                      .cluster = cluster,
                      .along_m = count(panel.m, tile.m * cluster.m),
                      .along_n = count(panel.n, tile.n * cluster.n),
                      .batches = panel.batches,
                      .k_tiles = count(panel.longest_k(k, kernel), tile.k)};
  if (blocking.tile_width == 0 || tiling.tiles() <= kMostWork) return tiling;
  return tiling_of(kernel, {.cluster = cluster}, panel, k);
}

// For a kernel that is fastest if its tiles hold a multiple of `unit` tokens.
inline GroupTiling group_tiling(const Tiling& tiling, int unit) {
  return {.along_m = static_cast<uint32_t>(tiling.along_m),
          .width = Divisor(tiling.tile.n),
          .unit = static_cast<uint32_t>(std::gcd(unit, tiling.tile.n)),
          .band_width = static_cast<uint32_t>(tiling.band_width)};
}

}  // namespace tilewright
