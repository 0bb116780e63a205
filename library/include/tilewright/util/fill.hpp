/** @file
 * Seeded fills on the GPU.
 */
#pragma once

#include <cstdint>

#include "tilewright/util/matrix.hpp"

namespace tilewright::util {

/** What fill() draws from. Make one with its static functions. */
struct Distribution {
  /** The standard form of a distribution, before it is scaled and shifted. */
  enum class Kind {
    kUniform,   /**< Random in [0, 1). */
    kIntegers,  /**< The same, and rounded down once scaled. */
    kNormal,    /**< Random, with mean 0 and deviation 1. */
    kIdentity,  /**< 1 on the diagonal, and 0 elsewhere. */
    kSequential /**< 0, 1, 2 and so on. */
  };

  Kind kind;       /**< Its standard form. */
  double shift;    /**< Added after scaling. */
  double scale;    /**< Multiplies the standard form. */
  double step = 0; /**< Unless 0, each value goes to the nearest multiple of this. */

  /** Whether they give the same values. */
  bool operator==(const Distribution&) const = default;

  /** The same, with each value rounded to a multiple of `unit`: 1 gives whole numbers. */
  [[nodiscard]] constexpr Distribution rounded_to(double unit) const {
    return {kind, shift, scale, unit};
  }

  /** One value, which may be NaN. */
  static constexpr Distribution constant(double value) { return {Kind::kUniform, value, 0}; }

  /** Reals from `min` to `max`. */
  static constexpr Distribution uniform(double min, double max) {
    return {Kind::kUniform, min, max - min};
  }

  /** Whole numbers from `min` to `max`, both included. */
  static constexpr Distribution integers(int min, int max) {
    return {Kind::kIntegers, 1.0 * min, 1.0 + max - min};
  }

  /** Every value of an integer type. */
  static constexpr Distribution all_of(tw_type integer) {
    const Range range = range_of(integer);
    return integers(static_cast<int>(range.least), static_cast<int>(range.most));
  }

  /** The Gaussian distribution of this mean and standard deviation. */
  static constexpr Distribution normal(double mean = 0, double deviation = 1) {
    return {Kind::kNormal, mean, deviation};
  }

  /** Ones on the diagonal of each matrix, which need not be square, and zeros elsewhere. */
  static constexpr Distribution identity() { return {Kind::kIdentity, 0, 1}; }

  /** `start`, `start + delta` and so on: down each column in turn, and on through the batches. */
  static constexpr Distribution sequential(double start = 0, double delta = 1) {
    return {Kind::kSequential, start, delta};
  }
};

/** Queues a fill of the elements, each rounded() to their type; padding and gaps are not touched.
 *
 * A value depends only on the seed, the shape, and its batch, row and column. So equal seeds give
 * equal matrices, whatever their order and strides.
 *
 * The two parts of a random complex element are drawn apart. Other values are real, except NaN.
 */
void fill(const MatrixView& matrix, const Distribution& distribution, uint64_t seed = 0,
          tw_stream stream = nullptr);

}  // namespace tilewright::util
