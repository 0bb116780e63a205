// The geometric mean and the worst row of each series of ratios.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "problem/problem.hpp"

namespace tilewright::profiler {

class Summary {
 public:
  enum class Form { kRatio, kErrorRatio, kOverhead };  // In each, low ratios are bad.

  explicit Summary(Form form = Form::kRatio) : form_(form) {}

  void add(const std::string& series, const Problem& row, double ratio);

  // A line for each series, the best first, and one for its aligned rows if it has others too.
  // A series of several types has a line for each, and so has one whose labels name classes of
  // rows.
  [[nodiscard]] std::vector<std::string> lines() const;

 private:
  struct Ratios {
    std::string worst_row;
    double worst_ratio = 0;
    double log_sum = 0;
    int rows = 0;
    int slow_rows = 0;

    void add(const Problem& row, double ratio);
    [[nodiscard]] double mean() const;
    [[nodiscard]] std::string line(const std::string& name, Form form) const;
  };

  struct Series {
    std::string name;
    Ratios all;
    Ratios aligned;
    std::map<std::string, Ratios> by_precision;
    std::map<std::string, Ratios> by_label;
  };

  Form form_;
  std::vector<Series> series_;
};

}  // namespace tilewright::profiler
