#include "report/summary.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <functional>

#include "formats/text.hpp"
#include "measure/result.hpp"

namespace tilewright::profiler {

constexpr double kSlowRatio = 0.9;

void Summary::Ratios::add(const Problem& row, double ratio) {
  if (rows == 0 || ratio < worst_ratio) {
    worst_ratio = ratio;
    worst_row = row.in_words();
  }
  log_sum += std::log(ratio);
  ++rows;
  slow_rows += ratio < kSlowRatio ? 1 : 0;
}

double Summary::Ratios::mean() const { return std::exp(log_sum / rows); }

std::string Summary::Ratios::line(const std::string& name, Form form) const {
  const auto shown = [form](double ratio) {
    return form != Form::kOverhead ? fmt::format("{:.3f}", ratio)
                                   : fmt::format("{:+.1f}%", overhead_percent(ratio));
  };
  return fmt::format("{}: geometric mean {} of {}, worst {} on {}", name, shown(mean()),
                     counted(rows, "row"), shown(worst_ratio), worst_row);
}

void Summary::add(const std::string& series, const Problem& row, double ratio) {
  auto found = std::ranges::find(series_, series, &Series::name);
  if (found == series_.end()) found = series_.insert(found, {series, {}, {}, {}, {}});
  found->all.add(row, ratio);
  found->by_precision[row.precision()].add(row, ratio);
  if (!row.label.empty()) found->by_label[row.label].add(row, ratio);
  if (row.aligned()) found->aligned.add(row, ratio);
}

std::vector<std::string> Summary::lines() const {
  std::vector<Series> ranked = series_;
  std::ranges::stable_sort(ranked, std::greater(),
                           [](const Series& one) { return one.all.mean(); });
  std::vector<std::string> lines;
  for (const auto& [name, all, aligned, by_precision, by_label] : ranked) {
    lines.push_back(all.line(name, form_));
    if (form_ == Form::kRatio && all.rows > 1) {
      lines.push_back(fmt::format("  under {:.2f}: {} of {} rows ({:.1f}%)", kSlowRatio,
                                  all.slow_rows, all.rows, 100.0 * all.slow_rows / all.rows));
    }
    if (aligned.rows > 0 && aligned.rows < all.rows) {
      lines.push_back(aligned.line("  aligned rows alone", form_));
    }
    for (const auto& [precision, ratios] : by_precision) {
      if (by_precision.size() > 1) lines.push_back(ratios.line("  " + precision, form_));
    }
    // Labels that each name one row would only repeat the table.
    const auto is_class = [](const auto& label) { return label.second.rows > 1; };
    if (by_label.size() < 2 || std::ranges::none_of(by_label, is_class)) continue;
    for (const auto& [label, ratios] : by_label) {
      lines.push_back(ratios.line("  class " + label, form_));
    }
  }
  return lines;
}

}  // namespace tilewright::profiler
