/** @file
 * Compares two matrices, element by element.
 */
#pragma once

#include <cstdint>
#include <string>

#include "tilewright/util/matrix.hpp"

namespace tilewright::util {

/** How near two elements x and y must be, in the terms of cutlass_profiler's flags of these names.
 *
 * They match if they are equal, or if `|x - y| < epsilon * (|x| + |y|)`. Where either is zero, or
 * that sum is below `nonzero_floor`, the floor takes the sum's place. Complex elements match
 * if both of their parts do.
 */
struct Closeness {
  double epsilon = 0;               /**< The relative difference allowed; 0 asks for equality. */
  double nonzero_floor = 1.0 / 256; /**< The magnitude that stands in for those near zero. */
  bool nan_matches_nan = false;     /**< Or else NaN matches nothing. */
};

/** An element that is not what it should be. */
struct Mismatch {
  int64_t batch;   /**< Its matrix. */
  int64_t row;     /**< Its row. */
  int64_t column;  /**< Its column. */
  double got;      /**< Its value. */
  double expected; /**< What it was compared with. */
  double bound;    /**< The difference allowed; 0 if it had to be equal. */
  bool imaginary;  /**< Whether the three values are those of its imaginary part. */
};

/** Bounds on the largest magnitude among some results. NaN counts as the largest of all. */
struct AmaxBounds {
  float least; /**< It is at least this. */
  float most;  /**< It is at most this. */

  /** Whether a product may have left `after` in an `amax` that held `before`. */
  [[nodiscard]] bool admit(float after, float before = 0) const;
};

/** The outcome of comparing every element. */
struct Comparison {
  int64_t mismatches; /**< How many elements are wrong. If none, the next two mean nothing. */
  Mismatch first;     /**< The first by batch, then column, then row. */
  Mismatch worst;     /**< The furthest beyond its bound; NaN is furthest of all. */
  AmaxBounds amax;    /**< Set by compare_with_reference(), for a call that has an `amax`. */

  /** Whether every element is right. */
  [[nodiscard]] bool passed() const { return mismatches == 0; }
};

/** Says how many elements are wrong, where, and by how much. */
std::string to_string(const Comparison& comparison);

/** Compares matrices of one shape on the GPU, and waits. Types, orders and strides may differ. */
Comparison compare(const MatrixView& got, const MatrixView& expected,
                   const Closeness& closeness = {}, tw_stream stream = nullptr);

/** The same on the host. */
Comparison compare(const HostMatrix& got, const HostMatrix& expected,
                   const Closeness& closeness = {});

/** Whether no element is infinite or NaN. It runs on the GPU, and waits. */
bool is_finite(const MatrixView& matrix, tw_stream stream = nullptr);

}  // namespace tilewright::util
