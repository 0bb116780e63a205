// Reads and writes CSV.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>
#include "formats/files.hpp"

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
int read_csv(std::string_view text, const std::string& file_name, const TakeFields& take_header,
             const TakeFields& take_row, const CsvFormat& format = {});

// The column of this name, or failing that of this name in another letter case.
std::optional<size_t> find_column(const Fields& header, const std::string& name);

// With its newline. Text that a spreadsheet would run as a formula gets an apostrophe in front.
std::string csv_line(const Fields& fields);

// A field that csv_line() wrote, without such an apostrophe.
std::string without_apostrophe(const std::string& field);

// A file that grows by whole rows, and is left as it is until there is one. Both throw
// std::runtime_error, with the path and the cause.
class CsvFile {
 public:
  // To be appended to, a file must be whole and have these columns, in any order. It may lack
  // the `dispensable` ones.
  CsvFile(const std::string& path, const Fields& columns, bool append,
          const Fields& dispensable = {});

  void add(const std::vector<Fields>& rows);

  [[nodiscard]] bool was_written() const { return was_written_; }

 private:
  AtomicFile file_;
  std::vector<size_t> order_;  // For each column of the file, which cell of a row goes there.
  std::string lead_;           // What must come before the next row.
  bool is_appended_to_ = false;
  bool was_written_ = false;
};

}  // namespace tilewright::profiler
