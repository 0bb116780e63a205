// The problems of a run: from workloads, drawn at random, or the product of the flags' lists.
#pragma once

#include <vector>

#include "cli/options.hpp"
#include "problem/problem.hpp"
#include "sweep/kernel_filter.hpp"

namespace tilewright::profiler {

// Those that can serve operands such as --A, --B, --C and --D describe, or some problem of
// --workload or --random. Throws std::runtime_error, which says why, if there is none.
Kernels kernels_for_operands(const Kernels& kernels, const Options& options);

// In a sweep, the combinations of types and layout that such kernels have change fastest, then m, n
// and k. Throws std::runtime_error if a file is wrong or the problems are too many.
std::vector<Problem> gather_problems(const Kernels& kernels, const Options& options);

}  // namespace tilewright::profiler
