// Workload files: CSV with a header and a problem on each row. docs/profiler.md has the format.
#pragma once

#include <string>
#include <vector>

#include "formats/csv.hpp"
#include "problem/problem.hpp"

namespace tilewright::profiler {

// A row of a result file, which serves as a workload or a baseline. Cells are found by name, so
// that files of other releases and from spreadsheets are read too.
struct ResultRow {
  const Fields& header;
  const Fields& cells;

  // `otherwise` if the cell is empty or there is no such column.
  [[nodiscard]] std::string at(const std::string& column, const std::string& otherwise = "") const;

  // Throws std::invalid_argument if a cell is wrong.
  [[nodiscard]] Problem problem() const;
};

// Both throw std::runtime_error, as "file:line: cause", unless the whole workload is right.
std::vector<Problem> parse_workload(std::string_view text, const std::string& file_name);

inline std::vector<Problem> read_workload(const std::string& path) {
  return parse_workload(read_file(path, kMostCsvBytes), path);
}

}  // namespace tilewright::profiler
