// The helper kernels that every build has.
#pragma once

#include "kernels/arguments.hpp"
#include "kernels/arithmetic.hpp"
#include "tilewright/tilewright.h"

namespace tilewright::helpers {

constexpr int kReduceThreads = 128;
constexpr int kReduceRows = 4;  // For each thread. The partial sums' ld is a multiple of it.

// Adds the slices of a parallel split and runs the epilogue. With none, D = beta * C.
struct ReduceParams {
  Output output;  // Its sides are not used, because these may not fit an int.
  Strided partials;
  int64_t m;
  int64_t n;
  int64_t batches;
  int slices;
  tw_type d_type;

  [[nodiscard]] constexpr int64_t runs_in_column() const {
    return ceil_div<int64_t>(m, kReduceRows);
  }
  [[nodiscard]] constexpr int64_t runs() const { return runs_in_column() * n * batches; }
};

const void* reduce_kernel(tw_type accumulator);

constexpr int kClearThreads = 256;

// Zeroes the counters of a split. Unlike a memset, it lets the next kernel start early.
struct ClearParams {
  uint32_t* words;
  int64_t count;
};

const void* clear_kernel();

}  // namespace tilewright::helpers
