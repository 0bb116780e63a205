/** @file
 * Saves matrices for NumPy.
 */
#pragma once

#include <string>

#include "tilewright/util/matrix.hpp"

namespace tilewright::util {

/** Writes a file for `numpy.load()`, indexed `[row, column]`, or `[batch, row, column]` if there is
 * not exactly one batch.
 *
 * It has the matrix's type, if NumPy has that. Other floats become float32, s4 becomes int8, and u4
 * and b1 become uint8.
 */
void save_npy(const std::string& path, const HostMatrix& matrix);

}  // namespace tilewright::util
