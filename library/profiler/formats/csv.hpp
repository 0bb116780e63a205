// The syntax of CSV.
#pragma once

#include <functional>
#include <istream>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace tilewright::profiler {

using Fields = std::vector<std::string>;
using TakeFields = std::function<void(const Fields&)>;

constexpr size_t kMostCsvBytes = 256'000'000;

struct CsvFormat {
  std::string_view separators = ",";  // The first of them that the header has counts.
  Fields known_columns = {};          // They tell the header from a title or a "sep=;" above it.
};

// Hands over the header and each later line that is neither blank nor the header again, without
// quotes, the spaces around fields, and empty fields beyond the last named column. A fault of
// syntax, or a taker's std::invalid_argument, becomes a std::runtime_error "file:line: cause".
// Returns the number of the line after the last.
int read_csv(std::istream& text, const std::string& file_name, const TakeFields& take_header,
             const TakeFields& take_row, const CsvFormat& format = {});

// The column of this name, or failing that of this name in another letter case.
std::optional<size_t> find_column(const Fields& header, const std::string& name);

// With its newline. Text that a spreadsheet would run as a formula gets an apostrophe in front.
std::string csv_line(const Fields& fields);

// A field that csv_line() wrote, without such an apostrophe.
std::string without_apostrophe(const std::string& field);

}  // namespace tilewright::profiler
