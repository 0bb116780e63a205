/** @file
 * Measures the size of a matrix, or of an error.
 */
#pragma once

#include "tilewright/util/matrix.hpp"

namespace tilewright::util {

/** Norms of all the elements of all the batches, taken as one vector. A NaN makes each NaN.
 *
 * The magnitude of a complex element is its modulus.
 */
struct Norms {
  double absolute_sum = 0; /**< The sum of the magnitudes. */
  double frobenius = 0;    /**< The square root of the sum of the squares. */
  double largest = 0;      /**< The largest magnitude. */
};

/** The norms of `matrix`, summed in long double. */
Norms norms(const HostMatrix& matrix);

/** The norms of `one - other`, which have the same shape. */
Norms norms_of_difference(const HostMatrix& one, const HostMatrix& other);

}  // namespace tilewright::util
