// The problems that a kernel was built for. They have no sizes.
#pragma once

#include <set>
#include <string>

#include "problem/problem.hpp"

namespace tilewright::profiler {

// With the kernel's types, layout and arithmetic, for a D in this order.
Problem problem_of(const tw_kernel& kernel, tw_order order);

// The groups, the gate and the formula without which the kernel serves nothing.
EpilogueArguments required_by(const tw_kernel& kernel);

const std::set<std::string>& signatures_served_by(const tw_kernel& kernel);

}  // namespace tilewright::profiler
