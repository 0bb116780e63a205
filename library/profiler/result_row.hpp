// Reads a row of a result file, for a baseline or a workload. columns.hpp writes one.
#pragma once

#include <string>

#include "csv.hpp"
#include "problem.hpp"

namespace tilewright::profiler {

// Cells are found by name, so that files of other releases and from spreadsheets are read too.
struct ResultRow {
  const Fields& header;
  const Fields& cells;

  // `otherwise` if the cell is empty or there is no such column.
  [[nodiscard]] std::string at(const char* column, const std::string& otherwise = "") const;

  // Throws std::invalid_argument if a cell is wrong.
  [[nodiscard]] Problem problem() const;
};

}  // namespace tilewright::profiler
