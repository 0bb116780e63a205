// A batch that shares one operand is one larger product, where the strides allow it.
#pragma once

#include <optional>

#include "runtime/problem/problem.hpp"

namespace tilewright {

// The batches as more columns if they share A, or as more rows if they share B; nothing if some
// tensor's batches do not continue that side. The result is what validate() would make of a single
// product over the same memory. It has the same signature, and no stride that the batches did not
// have, so no matrix is less aligned.
std::optional<Problem> fold_batches(const Problem& problem);

}  // namespace tilewright
