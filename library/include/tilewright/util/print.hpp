/** @file
 * Prints matrices.
 */
#pragma once

#include <ostream>

#include "tilewright/util/matrix.hpp"

namespace tilewright::util {

/** Prints a row a line in aligned columns, with an empty line between batches.
 *
 * Numbers follow the stream's format, such as `std::setprecision()`, but integer types are
 * written in full. A complex element looks like `1-2i`.
 */
std::ostream& operator<<(std::ostream& out, const HostMatrix& matrix);

/** Downloads the elements, and prints them likewise. Print a block() to see a part. */
std::ostream& operator<<(std::ostream& out, const MatrixView& matrix);

}  // namespace tilewright::util
