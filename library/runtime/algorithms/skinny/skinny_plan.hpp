// One launch of a skinny kernel, with the reduction that a parallel split needs.
#pragma once

#include "runtime/algorithms/algorithm.hpp"
#include "runtime/algorithms/skinny/design.hpp"

namespace tilewright::skinny {

SharedPlan make_plan(const Design& design, const Problem& problem, float cycles);

}  // namespace tilewright::skinny
