// Finds elements that two matrices share.
#pragma once

#include "runtime/problem/matrix.hpp"

namespace tilewright {

// True only if they do share one. For single matrices the answer is exact; with batches, the first
// and last of each are tried against the other's nearest. Those that are indirect have no offset.
bool provably_overlap(const Matrix& left, const Matrix& right);

// Fails with TW_INVALID_ARGUMENT if they provably overlap.
void require_apart(const Matrix& d, const char* name, const Matrix& other);

// Values that lie side by side, as a matrix of one column.
Matrix vector_at(const void* data, tw_type type, int64_t count = 1);

}  // namespace tilewright
