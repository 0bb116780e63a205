#include "tune/set_cover.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>

namespace tilewright::profiler {
namespace {

// Against the fastest kernel of each row. It is ordered by its fields, the first first.
struct Loss {
  int rows_beyond_limit = 0;
  double log_sum = 0;  // Of the other rows.

  auto operator<=>(const Loss&) const = default;
};

double fastest(const RowTimes& row) { return std::ranges::min(row.by_kernel | std::views::values); }

Loss loss_of(const std::vector<RowTimes>& rows, const KernelNames& kept) {
  Loss loss;
  for (const RowTimes& row : rows) {
    double time = std::numeric_limits<double>::infinity();
    for (const auto& [name, own] : row.by_kernel) {
      if (kept.contains(name)) time = std::min(time, own);
    }
    const double ratio = time / fastest(row);
    if (ratio > 1 + kMostRowLoss) {
      ++loss.rows_beyond_limit;
    } else {
      loss.log_sum += std::log(ratio);
    }
  }
  return loss;
}

Loss most_loss(const std::vector<RowTimes>& rows) {
  double of_automatic = 0;
  for (const RowTimes& row : rows) of_automatic += std::log(row.automatic / fastest(row));
  const double of_mean = static_cast<double>(rows.size()) * std::log1p(kMostMeanLoss);
  return {.log_sum = std::clamp(of_automatic, 0.0, of_mean)};
}

}  // namespace

KernelNames set_cover(const std::vector<RowTimes>& rows, const KernelNames& given) {
  const Loss limit = most_loss(rows);
  KernelNames unused;
  for (const RowTimes& row : rows) {
    for (const std::string& name : row.by_kernel | std::views::keys) unused.insert(name);
  }

  KernelNames kept = given;
  std::vector<std::string> added;
  while (loss_of(rows, kept) > limit) {
    added.push_back(*std::ranges::min_element(unused, {}, [&](const std::string& name) {
      KernelNames more = kept;
      more.insert(name);
      return loss_of(rows, more);
    }));
    kept.insert(added.back());
    unused.erase(added.back());
  }
  // An early choice may have been made needless by the later ones.
  for (const std::string& name : added) {
    kept.erase(name);
    if (loss_of(rows, kept) > limit) kept.insert(name);
  }
  return kept;
}

}  // namespace tilewright::profiler
