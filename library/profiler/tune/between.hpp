// The sizes that a workload implies but does not list.
#pragma once

#include <algorithm>
#include <cmath>
#include <vector>
#include "problem/problem.hpp"

namespace tilewright::profiler {

constexpr double kWidestGap = 1.3;      // As a ratio of sizes.
constexpr int64_t kNarrowestTile = 16;  // Smaller sizes all run alike.

inline void add_between(const Problem& smaller, const Problem& larger, int64_t Problem::* side,
                        std::vector<Problem>& found) {
  const auto least = static_cast<double>(std::max(smaller.*side, kNarrowestTile));
  const double gap = static_cast<double>(larger.*side) / least;
  const double parts = std::ceil(std::log(gap) / std::log(kWidestGap));
  // Elements smaller than a byte lie only along k.
  const int64_t step = std::min(larger.aligned_step(), kNarrowestTile);
  const int64_t unit = larger.*side % step == 0 ? step : 1;
  for (int part = 1; part < parts; ++part) {
    Problem& between = found.emplace_back(larger);  // Whose leading dimensions are long enough.
    between.*side = std::llround(least * std::pow(gap, part / parts)) / unit * unit;
  }
}

// Rows that differ only in m, or only in n, are samples of a range, such as of a count of tokens.
// These are products within each gap, so that no size in the range is far from one that is timed.
inline std::vector<Problem> sizes_between(const std::vector<Problem>& problems) {
  std::vector<Problem> found;
  for (const auto side : {&Problem::m, &Problem::n}) {
    for (const Problem& larger : problems) {
      const Problem* nearest = nullptr;
      for (const Problem& other : problems) {
        Problem grown = other;
        grown.*side = larger.*side;
        grown.label = larger.label;
        if (other.*side >= larger.*side || grown != larger) continue;
        if (nearest == nullptr || other.*side > nearest->*side) nearest = &other;
      }
      if (nearest != nullptr) add_between(*nearest, larger, side, found);
    }
  }
  return found;
}

}  // namespace tilewright::profiler
