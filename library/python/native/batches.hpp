// The C API takes one batch dimension, so each index of the other dimensions is a call of its own.
// These functions leave as few calls, of as large a product, as the strides allow.
#pragma once

#include "operands.hpp"

namespace tilewright::python {

// Merges batch dimensions in any order, and folds those that share B into m, and those that share A
// into n. The longest that is left comes last.
void simplify_batches(Operands& operands);

// Whether its batches are not one run of equal steps, which continues its rows where B is shared.
// Only such an operand can stand in the way of one call.
bool is_scattered(const Operands& operands, const Operand& operand);

// Whether it is faster to use packed copies of the scattered operands, by a rough estimate.
bool packing_pays(const Operands& operands);

}  // namespace tilewright::python
