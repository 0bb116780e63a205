#include "sorted_results.hpp"

#include <algorithm>
#include <functional>

namespace tilewright::profiler {

SortedResults::SortedResults(const Outputs& outputs, const std::vector<Problem>& problems)
    : by_speed_(outputs.sort_by_speed),
      by_intensity_(outputs.sort_by_intensity),
      table_(problems) {}

void SortedResults::add(const Result& result) {
  if (!by_speed_ && !by_intensity_) return;
  const double flops = result.problem.flops();
  for (const Measurement& side : result.leading_sides()) {
    if (!side.has_valid_time()) continue;
    rows_.push_back(
        {flops / side.milliseconds, flops / result.problem.bytes(), table_.line(result, side)});
  }
}

Lines SortedResults::lines() const {
  if (rows_.empty()) return {};
  std::vector<Row> sorted = rows_;
  if (by_intensity_) std::ranges::stable_sort(sorted, {}, &Row::intensity);
  if (by_speed_) std::ranges::stable_sort(sorted, std::greater(), &Row::speed);
  Lines lines = {"", by_speed_ ? "Fastest first:" : "By rising flops per byte:", table_.heading()};
  for (const Row& row : sorted) lines.push_back(row.line);
  return lines;
}

}  // namespace tilewright::profiler
