// Numbers the elements of a batch of matrices.
#pragma once

#include <cstdint>

#include "tilewright/util/matrix.hpp"

namespace tilewright::util {

struct Place {
  int64_t row, column, batch;
};

// Items follow the order of memory, so that neighbouring threads touch neighbours.
constexpr Place place_of(const Layout& layout, int64_t item) {
  const int64_t along = item % layout.line_length();
  const int64_t line = item / layout.line_length() % layout.line_count();
  const int64_t batch = item / layout.line_length() / layout.line_count();
  return layout.order == TW_ROW_MAJOR ? Place{line, along, batch} : Place{along, line, batch};
}

// Where it stands in HostMatrix::values, for a Layout or a HostMatrix.
template <class Matrix>
constexpr int64_t packed_index(const Matrix& matrix, const Place& at) {
  return (at.batch * matrix.columns + at.column) * matrix.rows + at.row;
}

}  // namespace tilewright::util
