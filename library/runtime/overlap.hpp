// Finds elements that two matrices share.
#pragma once

#include "runtime/matrix.hpp"

namespace tilewright {

// True only if they do share one. For single matrices the answer is exact; with batches, the first
// and last of each are tried against the other's nearest. Both or neither must be indirect, and
// then have no offset.
bool provably_overlap(const Matrix& left, const Matrix& right);

}  // namespace tilewright
