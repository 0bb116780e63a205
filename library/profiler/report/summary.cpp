#include "report/summary.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <functional>

#include "formats/text.hpp"
#include "measure/result.hpp"

namespace tilewright::profiler {

void Summary::Ratios::add(const Problem& row, double ratio) {
  if (rows == 0 || ratio < worst_ratio) {
    worst_ratio = ratio;
    worst_row = row.in_words();
  }
  log_sum += std::log(ratio);
  ++rows;
}

double Summary::Ratios::mean() const { return std::exp(log_sum / rows); }

std::string Summary::Ratios::line(const std::string& name, Form form) const {
  const auto shown = [form](double ratio) {
    return form == Form::kRatio ? fmt::format("{:.3f}", ratio)
                                : fmt::format("{:+.1f}%", overhead_percent(ratio));
  };
  return fmt::format("{}: geometric mean {} of {}, worst {} on {}", name, shown(mean()),
                     counted(rows, "row"), shown(worst_ratio), worst_row);
}

void Summary::add(const std::string& series, const Problem& row, double ratio) {
  auto found = std::ranges::find(series_, series, &Series::name);
  if (found == series_.end()) found = series_.insert(found, {series, {}, {}, {}});
  found->all.add(row, ratio);
  found->by_precision[row.precision()].add(row, ratio);
  if (row.aligned()) found->aligned.add(row, ratio);
}

std::vector<std::string> Summary::lines() const {
  std::vector<Series> ranked = series_;
  std::ranges::stable_sort(ranked, std::greater(),
                           [](const Series& one) { return one.all.mean(); });
  std::vector<std::string> lines;
  for (const auto& [name, all, aligned, by_precision] : ranked) {
    lines.push_back(all.line(name, form_));
    if (aligned.rows > 0 && aligned.rows < all.rows) {
      lines.push_back(aligned.line("  aligned rows alone", form_));
    }
    if (by_precision.size() == 1) continue;
    for (const auto& [precision, ratios] : by_precision)
      lines.push_back(ratios.line("  " + precision, form_));
  }
  return lines;
}

}  // namespace tilewright::profiler
