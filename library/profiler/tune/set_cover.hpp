// Few kernels that serve a workload almost as well as all do.
#pragma once

#include <limits>
#include <map>
#include <set>
#include <string>
#include <vector>

namespace tilewright::profiler {

constexpr double kMostMeanLoss = 0.01;
constexpr double kMostRowLoss = 0.03;

using KernelNames = std::set<std::string>;

struct RowTimes {
  std::map<std::string, double> by_kernel;  // At least one; the hopeless may be left out.
  double automatic = std::numeric_limits<double>::infinity();
};

// `given`, and enough more that, with each row on its fastest kept kernel:
// - no row takes over kMostRowLoss longer than on its fastest kernel of all;
// - in the geometric mean, rows take at most kMostMeanLoss longer, and no longer than `automatic`.
// The choice is greedy. No kernel that was added can be spared.
KernelNames set_cover(const std::vector<RowTimes>& rows, const KernelNames& given = {});

}  // namespace tilewright::profiler
