// What a split of k needs.
#pragma once

#include "kernels/scheduler/schedule.hpp"
#include "runtime/algorithms/tiled/tiling.hpp"

namespace tilewright {

// In a split that is only wanted, TW_SPLIT_AUTO and 0 are still to be chosen.
struct Split {
  tw_split mode = TW_SPLIT_AUTO;
  int count = 0;
};

// Lowers the count until every part has a step and the schedule's indices fit.
Split feasible(Split split, const Tiling& tiling);

// The scratch memory of a feasible split, for this panel and any smaller one.
struct SplitScratch {
  size_t sums_bytes = 0;
  size_t arrivals_bytes = 0;
};

SplitScratch scratch_of(Split split, const tw_kernel& kernel, const Panel& panel,
                        const Tiling& tiling);

// The partial sums of one slice of a parallel split.
size_t slice_bytes(const Panel& panel, const tw_kernel& kernel);

// The layout of a parallel split's sums at `data`.
Strided parallel_sums(int64_t m, int64_t n, std::byte* data);

}  // namespace tilewright
