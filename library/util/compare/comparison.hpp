// Compares elements, and joins the outcomes, on the host and on the device alike.
#pragma once

#include <cuda_runtime_api.h>

#include <cmath>

#include "tilewright/util/compare.hpp"
#include "util/matrix/elements.hpp"

namespace tilewright::util {

void require_valid(const Closeness& closeness);

__host__ __device__ inline Comparison compare_part(double got, double expected,
                                                   const Closeness& closeness, const Place& at,
                                                   bool imaginary) {
  const auto [epsilon, floor, nan_matches_nan] = closeness;
  if (got == expected || (nan_matches_nan && std::isnan(got) && std::isnan(expected))) return {};
  Mismatch wrong{at.batch, at.row, at.column, got, expected, 0, imaginary};
  if (std::isfinite(got) && std::isfinite(expected)) {
    const bool near_zero = got == 0 || expected == 0 || fabs(got) + fabs(expected) < floor;
    // Each is scaled first, because their sum may overflow.
    wrong.bound = near_zero ? epsilon * floor : epsilon * fabs(got) + epsilon * fabs(expected);
    if (fabs(got - expected) < wrong.bound) return {};
  }
  return {1, wrong, wrong, {}};
}

__host__ __device__ inline bool is_earlier(const Mismatch& one, const Mismatch& other) {
  if (one.batch != other.batch) return one.batch < other.batch;
  return one.column != other.column ? one.column < other.column : one.row < other.row;
}

__host__ __device__ inline bool is_worse(const Mismatch& one, const Mismatch& other) {
  const double excess = fabs(one.got - one.expected) - one.bound;
  const double other_excess = fabs(other.got - other.expected) - other.bound;
  if (std::isnan(excess) != std::isnan(other_excess)) return std::isnan(excess);
  // Ties go to the earlier, so that the outcome does not depend on the order of joining.
  return excess > other_excess || (!(excess < other_excess) && is_earlier(one, other));
}

// A complex element counts once.
__host__ __device__ inline Comparison worse_part(const Comparison& real, const Comparison& imag) {
  if (imag.mismatches == 0) return real;
  return real.mismatches == 0 || is_worse(imag.worst, real.worst) ? imag : real;
}

__host__ __device__ inline Comparison compare_element(const Value& got, const Value& expected,
                                                      const Closeness& closeness, const Place& at) {
  return worse_part(compare_part(got.real, expected.real, closeness, at, false),
                    compare_part(got.imag, expected.imag, closeness, at, true));
}

// Joins the mismatches alone.
__host__ __device__ inline void join(Comparison& whole, const Comparison& part) {
  if (part.mismatches == 0) return;
  if (whole.mismatches == 0 || is_earlier(part.first, whole.first)) whole.first = part.first;
  if (whole.mismatches == 0 || is_worse(part.worst, whole.worst)) whole.worst = part.worst;
  whole.mismatches += part.mismatches;
}

}  // namespace tilewright::util
