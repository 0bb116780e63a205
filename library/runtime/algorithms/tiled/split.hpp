// What a split of k needs. It is all inline, because the selector asks for every plan it estimates.
#pragma once

#include <algorithm>

#include "kernels/scheduler/schedule.hpp"
#include "runtime/algorithms/tiled/tiling.hpp"

namespace tilewright {

// In a request, TW_SPLIT_AUTO and 0 are still to be chosen.
struct Split {
  tw_split mode = TW_SPLIT_AUTO;
  int count = 0;

  // Of a request.
  [[nodiscard]] int forced_parts() const { return std::max(count, mode > TW_SPLIT_NONE ? 2 : 1); }
};

struct SplitScratch {
  size_t sums_bytes = 0;
  size_t arrivals_bytes = 0;

  [[nodiscard]] size_t bytes() const { return sums_bytes + arrivals_bytes; }
};

// Lowers the count until every part has a k-tile and the schedule's indices fit.
inline Split feasible(Split split, const Tiling& tiling) {
  constexpr int64_t kMostSlices = 1 << 16;
  const int64_t tiles = tiling.tiles();
  int64_t count = std::min<int64_t>(split.count, kMostSlices);
  if (split.mode == TW_SPLIT_STREAM) {
    count = std::min(count, tiles * tiling.k_tiles);
    // Stream-K numbers the k-tiles of up to two tiles for each share.
    if (std::min(tiles, 2 * count) * tiling.k_tiles > kMostWork) count = 1;
  } else {
    count = std::min(count, tiling.k_tiles);
    if (count * tiles > kMostWork) count = kMostWork / tiles;
  }
  return count > 1 ? Split{split.mode, static_cast<int>(count)} : Split{TW_SPLIT_NONE, 1};
}

// The layout of a parallel split's partial sums at `data`.
inline Strided parallel_sums(int64_t m, int64_t n, std::byte* data) {
  const auto ld = round_up<int64_t>(m, 8);  // Whole sectors of the cache.
  return {data, ld, ld * n};
}

// The partial sums of one slice of a parallel split.
inline size_t slice_bytes(const Panel& panel, const tw_kernel& kernel) {
  const size_t matrix = parallel_sums(panel.m, panel.n, nullptr).batch_stride;
  return matrix * panel.batches * sum_bytes(kernel.accumulator);
}

// The scratch memory of a feasible split, for this panel and any smaller one.
inline SplitScratch scratch_of(Split split, const tw_kernel& kernel, const Panel& panel,
                               const Tiling& tiling) {
  if (split.mode == TW_SPLIT_NONE || split.mode == TW_SPLIT_CLUSTER) return {};
  if (split.mode == TW_SPLIT_PARALLEL) {
    const int running_totals = panel.k_ranges > 1 ? 1 : 0;
    return {.sums_bytes = (split.count + running_totals) * slice_bytes(panel, kernel)};
  }
  const size_t bytes = sum_bytes(kernel.accumulator);
  const bool streams = split.mode == TW_SPLIT_STREAM;
  const size_t tiles =
      streams ? std::min<int64_t>(tiling.tiles(), 2 * split.count - 1) : tiling.tiles();
  const size_t slots = streams ? tiles + split.count - 1 : tiles * split.count;
  const size_t blocks = tiling.blocks();
  return {.sums_bytes = slots * blocks * kernel.tile.m * kernel.tile.n * bytes,
          .arrivals_bytes = tiles * blocks * kMostTeams * sizeof(uint32_t)};
}

}  // namespace tilewright
