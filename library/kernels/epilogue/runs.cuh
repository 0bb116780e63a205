// Takes a piece's elements through one copy of some long code, a run at a time. An SM fetches an
// instruction that it has not cached in about five cycles, and so cannot afford a copy for each.
#pragma once

#include "kernels/with_constant.cuh"

namespace tilewright::epilogue {

// For each run that is used, calls `before(x[first + i], i)` for its elements, `work(first)`, and
// then `after(x[first + i], i)`. Only `work` is shared.
template <int kRun, class Piece, class Before, class Work, class After>
__device__ __forceinline__ void promotes(const Piece& piece, float (&x)[Piece::kSize],
                                         Before before, Work work, After after) {
  constexpr int kRuns = Piece::kSize / kRun;
#pragma unroll 1
  for (int run = 0; run < kRuns; ++run) {
    if (!piece.uses(run * kRun)) continue;
    const auto for_each = [&](auto visit) {
      with_constant<kRuns>(run, [&](auto constant) {
#pragma unroll
        for (int i = 0; i < kRun; ++i) {
          float& one = x[constant * kRun + i];
          if constexpr (kRuns > 1) pin(one);  // Or all runs' work is done ahead of the loop.
          visit(one, i);
        }
      });
    };
    for_each(before);
    work(run * kRun);
    if constexpr (!std::is_null_pointer_v<After>) for_each(after);
  }
}

}  // namespace tilewright::epilogue
