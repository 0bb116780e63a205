// The helper kernels that every build has.
#pragma once

#include "kernels/arguments.hpp"
#include "kernels/arithmetic.hpp"
#include "kernels/epilogue/arguments.hpp"
#include "kernels/scheduler/groups.hpp"
#include "tilewright/tilewright.h"

namespace tilewright::helpers {

constexpr int kReduceThreads = 128;
constexpr int kReduceRows = 4;  // In a thread's vector. The partials' ld is a multiple of it.

// A thread that adds many slices waits for the cache many times. So several threads of a warp share
// a vector's slices, as long as all threads can still run at once.
constexpr int reduce_team_bits(int64_t vectors, int slices, int sm_count) {
  constexpr int kMostBits = 5;  // A whole warp.
  constexpr int kSlicesAtOnce = 4;
  int bits = 0;
  while (bits < kMostBits && slices > kSlicesAtOnce << bits &&
         vectors << bits <= sm_count * 2 * kReduceThreads) {
    ++bits;
  }
  return bits;
}

// Adds the slices of parallel split-K and runs the epilogue. With no slices, D = beta * C.
struct ReduceParams {
  Output output;  // Its m and n are not used, because those below may not fit an int.
  Strided partials;
  int64_t m;
  int64_t n;
  int64_t batches;
  int slices;
  tw_type d_type;
  int team_bits;  // The base-2 logarithm of the threads that share a vector's slices.
  Groups groups;  // Only where there are no slices. Without `ends`, there are none.

  [[nodiscard]] constexpr int64_t vectors_in_column() const {
    return ceil_div<int64_t>(m, kReduceRows);
  }
  [[nodiscard]] constexpr int64_t vectors() const { return vectors_in_column() * n * batches; }
  [[nodiscard]] constexpr int64_t threads() const {
    return round_up<int64_t>(vectors() << team_bits, 32);
  }
};

struct EpilogueReduceParams : ReduceParams {
  epilogue::Arguments epilogue_args;
};

// For plain products. A kernel with an epilogue names its own.
const void* reduce_kernel(tw_type accumulator);

constexpr int kClearThreads = 256;

// Zeroes the counters of a split-K reduction. Unlike a memset, it lets the next kernel start early.
struct ClearParams {
  uint32_t* words;
  int64_t count;
};

const void* clear_kernel();

// Zeroes the columns of D that are in no group.
struct ClearUngroupedParams {
  Strided d;  // Its distances are in bytes.
  int64_t column_bytes;
  int tokens;
  bool in_vectors;  // Every column is made of whole, aligned vectors.
  Groups groups;
};

const void* clear_ungrouped_kernel();

}  // namespace tilewright::helpers
