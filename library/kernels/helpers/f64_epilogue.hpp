// The helper kernel that gives a finished f64 product its bias and activation, in place.
#pragma once

#include <cstdint>

#include "kernels/arguments.hpp"
#include "kernels/epilogue/arguments.hpp"
#include "tilewright/tilewright.h"

namespace tilewright::helpers {

constexpr int kMostF64EpilogueThreads = 1024;

struct F64EpilogueParams {
  View d;  // Column-major.
  int64_t m;
  int64_t n;
  int64_t batches;
  // A thread takes the two elements of an aligned vector. Unless every column is known to start on
  // one, this leaves room for a first vector that holds only row 0.
  int64_t vectors_in_column;
  epilogue::Input bias;
  tw_activation activation;
  double clamp_low;
  double clamp_high;

  [[nodiscard]] constexpr int64_t vectors() const { return vectors_in_column * n * batches; }
};

const void* f64_epilogue_kernel();

}  // namespace tilewright::helpers
