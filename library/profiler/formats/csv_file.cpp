#include "formats/csv_file.hpp"

#include <algorithm>
#include <filesystem>
#include <numeric>
#include <sstream>
#include <stdexcept>

#include "formats/input_file.hpp"
#include "formats/text.hpp"

namespace tilewright::profiler {
namespace {

[[noreturn]] void refuse_append(const char* fault, const std::string& column) {
  throw std::invalid_argument(
      fmt::format("--append needs the same columns, tags too, but the file {} column {}", fault,
                  string_literal(column)));
}

std::vector<size_t> order_for(const Fields& header, const Fields& columns,
                              const Fields& dispensable) {
  std::vector<size_t> order;
  for (const std::string& name : header) {
    const size_t cell = std::ranges::find(columns, name) - columns.begin();
    if (cell == columns.size() || contains(order, cell)) refuse_append("has a further", name);
    order.push_back(cell);
  }
  for (size_t cell = 0; cell < columns.size(); ++cell) {
    if (contains(order, cell) || contains(dispensable, columns[cell])) continue;
    refuse_append("lacks the", columns[cell]);
  }
  return order;
}

}  // namespace

CsvFile::CsvFile(const std::string& path, const Fields& columns, bool append,
                 const Fields& dispensable)
    : file_(path), path_(path), order_(columns.size()), lead_(csv_line(columns)) {
  std::iota(order_.begin(), order_.end(), 0);
  if (append && std::filesystem::exists(path)) {
    // It is a regular file, so it ends, and many runs may have added to it.
    adopt(read_file(path, std::filesystem::file_size(path) + kMostCsvBytes), columns, dispensable);
  }
}

void CsvFile::adopt(const std::string& text, const Fields& columns, const Fields& dispensable) {
  std::istringstream lines(text);
  const auto take_header = [&](const Fields& header) {
    order_ = order_for(header, columns, dispensable);
    lead_ = text.ends_with('\n') ? "" : "\n";
    replaces_ = false;
  };
  read_csv(lines, path_, take_header, [](const Fields&) {});
}

void CsvFile::add(const std::vector<Fields>& rows) {
  if (rows.empty()) return;
  std::string text = lead_;
  for (const Fields& row : rows) {
    Fields ordered;
    for (const size_t cell : order_) ordered.push_back(row.at(cell));
    text += csv_line(ordered);
  }
  if (replaces_) {
    file_.write(text);
  } else {
    file_.append(text);
  }
  lead_.clear();
  replaces_ = false;
  was_written_ = true;
}

}  // namespace tilewright::profiler
