// The files that a run leaves: CSV, row by row, and at the end JUnit and the page.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/options.hpp"
#include "formats/csv.hpp"
#include "formats/files.hpp"
#include "measure/result.hpp"
#include "problem/roofline.hpp"

namespace tilewright::profiler {

// JUnit XML, with a test case for each measurement.
std::string to_junit(const std::vector<Result>& results, const std::vector<Tag>& tags);

class ResultFiles {
 public:
  // Makes sure now that each can be written, and changes none. Throws if not.
  ResultFiles(const Options& options, const std::vector<Problem>& problems);

  void add(const Result& result);

  // Returns the paths of all that were written.
  std::vector<std::string> finish(const std::string& gpu_name, const Roofline& roofline) const;

 private:
  [[nodiscard]] std::vector<Fields> rows_of(const Result& result) const;

  const Options& options_;
  Fields columns_;
  std::optional<CsvFile> csv_;
  std::optional<AtomicFile> junit_;
  std::optional<AtomicFile> page_;
  std::vector<Result> results_;
};

}  // namespace tilewright::profiler
