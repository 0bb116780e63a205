// Finds a problem's fastest plans in stages, each of which times fewer plans with more care.
#pragma once

#include "problem/problem.hpp"
#include "sweep/kernel_filter.hpp"
#include "tune/bench.hpp"
#include "tune/ranking.hpp"

namespace tilewright::profiler {

// Kernels alone, each as the library would run it; or also their clusters, widths and splits of k.
enum class Depth { kKernels, kPlans };

// Throws TW_NO_KERNEL if none of the kernels serves the problem.
Ranking search_plans(const Problem& problem, const Kernels& kernels, Bench& bench,
                     Depth depth = Depth::kPlans);

// The plan, with another direction or band width if one is faster by the ranking's margin.
Plan search_rasters(const Problem& problem, const Plan& plan, const Ranking& ranking, Bench& bench);

}  // namespace tilewright::profiler
