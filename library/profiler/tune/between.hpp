// The sizes that a workload implies but does not list.
#pragma once

#include <vector>

#include "problem/problem.hpp"

namespace tilewright::profiler {

// Rows that differ only in m, or only in n, are samples of a range, such as of a count of tokens.
// These are products within each gap, so that no size in the range is far from one that is timed.
std::vector<Problem> sizes_between(const std::vector<Problem>& problems);

}  // namespace tilewright::profiler
