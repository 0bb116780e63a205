// A CSV file that grows by whole rows, and is left as it is until there is one.
#pragma once

#include <string>
#include <vector>

#include "formats/atomic_file.hpp"
#include "formats/csv.hpp"

namespace tilewright::profiler {

// Both throw std::runtime_error, with the path and the cause.
class CsvFile {
 public:
  // To be appended to, a file must be whole and have these columns, in any order. It may lack
  // the `dispensable` ones.
  CsvFile(const std::string& path, const Fields& columns, bool append,
          const Fields& dispensable = {});

  void add(const std::vector<Fields>& rows);

  [[nodiscard]] bool was_written() const { return was_written_; }

 private:
  void adopt(const std::string& text, const Fields& columns, const Fields& dispensable);

  AtomicFile file_;
  std::string path_;
  std::vector<size_t> order_;  // For each column of the file, which cell of a row goes there.
  std::string lead_;           // What must come before the next row.
  bool replaces_ = true;       // Whether the next row does.
  bool was_written_ = false;
};

}  // namespace tilewright::profiler
