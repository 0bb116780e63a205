// The geometric mean and the worst row of each series of ratios.
#pragma once

#include <algorithm>
#include <cmath>
#include <functional>
#include <map>
#include <string>
#include <vector>
#include "formats/text.hpp"
#include "measure/result.hpp"

namespace tilewright::profiler {

class Summary {
 public:
  enum class Form { kRatio, kErrorRatio, kOverhead };  // In each, low ratios are bad.

  explicit Summary(Form form = Form::kRatio) : form_(form) {}

  void add(const std::string& series, const Problem& row, double ratio) {
    auto found = std::ranges::find(series_, series, &Series::name);
    if (found == series_.end()) found = series_.insert(found, {series});
    found->all.add(row, ratio);
    found->by_type[row.precision()].add(row, ratio);
    if (!row.label.empty()) found->by_label[row.label].add(row, ratio);
    if (row.aligned()) found->aligned.add(row, ratio);
  }

  // A line for each series, the best first, and one for its aligned rows if it has others too.
  // A series of several types has a line for each, and so has one whose labels name classes of
  // rows.
  [[nodiscard]] Lines lines() const {
    std::vector<Series> ranked = series_;
    std::ranges::stable_sort(ranked, std::greater(), [](auto& one) { return one.all.mean(); });
    Lines lines;
    for (const auto& [name, all, aligned, by_type, by_label] : ranked) {
      lines.push_back(line(name, all));
      if (form_ == Form::kRatio && all.rows > 1) {
        lines.push_back(fmt::format("  under {:.2f}: {} of {} rows ({:.1f}%)", kSlowRatio,
                                    all.slow_rows, all.rows, 100.0 * all.slow_rows / all.rows));
      }
      if (aligned.rows > 0 && aligned.rows < all.rows) {
        lines.push_back(line("  aligned rows alone", aligned));
      }
      for (const auto& [type, ratios] : by_type) {
        if (by_type.size() > 1) lines.push_back(line("  " + type, ratios));
      }
      // Labels that each name one row would only repeat the table.
      const auto is_class = [](const auto& label) { return label.second.rows > 1; };
      if (by_label.size() < 2 || std::ranges::none_of(by_label, is_class)) continue;
      for (const auto& [label, ratios] : by_label)
        lines.push_back(line("  class " + label, ratios));
    }
    return lines;
  }

 private:
  static constexpr double kSlowRatio = 0.9;

  struct Ratios {
    std::string worst_row;
    double worst_ratio = INFINITY;
    double log_sum = 0;
    int rows = 0;
    int slow_rows = 0;

    void add(const Problem& row, double ratio) {
      if (ratio < worst_ratio) worst_row = row.in_words();
      worst_ratio = std::min(worst_ratio, ratio);
      log_sum += std::log(ratio);
      ++rows;
      slow_rows += ratio < kSlowRatio ? 1 : 0;
    }

    [[nodiscard]] double mean() const { return std::exp(log_sum / rows); }
  };

  struct Series {
    std::string name;
    Ratios all = {};
    Ratios aligned = {};
    std::map<std::string, Ratios> by_type = {};
    std::map<std::string, Ratios> by_label = {};
  };

  [[nodiscard]] std::string line(const std::string& name, const Ratios& ratios) const {
    const auto shown = [&](double ratio) {
      return form_ == Form::kOverhead ? fmt::format("{:+.1f}%", overhead_percent(ratio))
                                      : fmt::format("{:.3f}", ratio);
    };
    return fmt::format("{}: geometric mean {} of {}, worst {} on {}", name, shown(ratios.mean()),
                       counted(ratios.rows, "row"), shown(ratios.worst_ratio), ratios.worst_row);
  }

  Form form_;
  std::vector<Series> series_;
};

}  // namespace tilewright::profiler
