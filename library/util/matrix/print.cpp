#include "tilewright/util/print.hpp"

#include <algorithm>
#include <sstream>
#include <string>
#include <vector>

#include "util/matrix/checks.hpp"
#include "util/matrix/elements.hpp"

namespace tilewright::util {

std::ostream& operator<<(std::ostream& out, const HostMatrix& matrix) {
  require_all_values(matrix);
  std::ostringstream number;
  number.copyfmt(out);
  std::vector<std::string> cells;
  size_t width = 0;
  for (size_t i = 0; i < matrix.values.size(); ++i) {
    const auto [real, imag] = value_at(matrix, i);
    number.str("");
    if (is_integer(matrix.type)) {
      number << static_cast<int64_t>(round_to(matrix.type, real));
    } else {
      number << real;
    }
    if (has_imag(matrix)) number << (imag < 0 ? '-' : '+') << std::abs(imag) << 'i';
    width = std::max(width, cells.emplace_back(number.str()).size());
  }

  out.width(0);  // A std::setw() has widened the first cell, and so all of them.
  for (int64_t batch = 0; batch < matrix.batches; ++batch) {
    if (batch != 0) out << '\n';
    for (int64_t row = 0; row < matrix.rows; ++row) {
      for (int64_t column = 0; column < matrix.columns; ++column) {
        const std::string& cell = cells[packed_index(matrix, {row, column, batch})];
        out << std::string(width - cell.size() + (column == 0 ? 0 : 2), ' ') << cell;
      }
      out << '\n';
    }
  }
  return out;
}

std::ostream& operator<<(std::ostream& out, const MatrixView& matrix) {
  return out << download(matrix);
}

}  // namespace tilewright::util
