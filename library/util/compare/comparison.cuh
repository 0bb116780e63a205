// Joins the comparisons of a block's threads.
#pragma once

#include "util/compare/comparison.hpp"
#include "util/cuda/grid.cuh"

namespace tilewright::util {

// Threads take turns. That is slow, but only where something is wrong.
__device__ inline void report(Comparison& of_block, const Comparison& of_thread) {
  if (__syncthreads_or(of_thread.mismatches != 0) == 0) return;
#pragma unroll 1
  for (unsigned turn = 0; turn < kThreads; ++turn) {
    if (turn == threadIdx.x) join(of_block, of_thread);
    __syncthreads();
  }
}

}  // namespace tilewright::util
