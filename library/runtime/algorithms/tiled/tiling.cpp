#include "runtime/algorithms/tiled/tiling.hpp"

#include <numeric>

#include "kernels/arithmetic.hpp"

namespace tilewright {
namespace {

// The selector does this for every kernel, and 64-bit division is slow.
uint32_t count(uint32_t side, uint32_t tile) { return ceil_div(side, tile); }

}  // namespace

Tiling tiling_of(const tw_kernel& kernel, Blocking blocking, const Panel& panel, int64_t k) {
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

GroupTiling group_tiling(const Tiling& tiling, int unit) {
  return {.along_m = static_cast<uint32_t>(tiling.along_m),
          .width = Divisor(tiling.tile.n),
          .unit = static_cast<uint32_t>(std::gcd(unit, tiling.tile.n)),
          .band_width = static_cast<uint32_t>(tiling.band_width)};
}

}  // namespace tilewright
