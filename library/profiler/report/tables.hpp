// The two forms in which a result is printed.
#pragma once

#include <string>
#include <vector>

#include "measure/result.hpp"
#include "problem/roofline.hpp"

namespace tilewright::profiler {

using Lines = std::vector<std::string>;

// For files and pipes: a line for each of our plans, which holds the problem and the peer too.
class FlatTable {
 public:
  // `problems` only set the widths of the labels and the types.
  explicit FlatTable(const std::vector<Problem>& problems);

  [[nodiscard]] std::string heading() const;
  [[nodiscard]] Lines lines(const Result& result) const;
  // Of one of our sides, or of the peer if it ran alone.
  [[nodiscard]] std::string line(const Result& result, const Measurement& side) const;

 private:
  [[nodiscard]] std::string problem_cells(const Problem& problem) const;

  size_t label_width_;
  size_t type_width_;
};

// For a terminal: the problem, then every side with the fastest first.
Lines ranked_table(const Result& result, const Roofline& roofline);

}  // namespace tilewright::profiler
