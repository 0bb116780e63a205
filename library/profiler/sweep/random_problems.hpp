// Shapes that nobody chose, on which a selector cannot have been fitted.
#pragma once

#include <vector>

#include "cli/options.hpp"
#include "problem/problem.hpp"

namespace tilewright::profiler {

// Sides are log-uniform from 16 to 16,384, in bf16 or f16 and any layout. Every fourth problem is
// unaligned, and the sides of the others are multiples of 8. `options` supplies the seed and the
// count, and whatever types and orders it fixes.
std::vector<Problem> random_problems(const Options& options);

// The text of a workload with the classes, types and ranges of workloads/breadth.csv.
std::string breadth_workload(uint32_t seed);

}  // namespace tilewright::profiler
