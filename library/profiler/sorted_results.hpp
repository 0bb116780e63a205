// The table that --sort-results-flops-per-sec and --sort-results-flops-per-byte end a run with.
#pragma once

#include <vector>

#include "options.hpp"
#include "result.hpp"
#include "tables.hpp"

namespace tilewright::profiler {

class SortedResults {
 public:
  SortedResults(const Outputs& outputs, const std::vector<Problem>& problems);

  void add(const Result& result);

  // A heading and a line for each valid time. Nothing if neither flag was given.
  [[nodiscard]] Lines lines() const;

 private:
  struct Row {
    double speed;
    double intensity;
    std::string line;
  };

  bool by_speed_;
  bool by_intensity_;
  FlatTable table_;
  std::vector<Row> rows_;
};

}  // namespace tilewright::profiler
