// The plan for a call: a recent one, a tuned one, or the selector's among the built kernels.
#pragma once

#include "runtime/api/explain.hpp"

namespace tilewright {

// Both keep what `wanted` has chosen, and come to the same plan.
TiledPlan choose(const Problem& problem, const TiledPlan& wanted, const Device& device);
Choice choose_with_reasons(const Problem& problem, const TiledPlan& wanted, const Device& device);

}  // namespace tilewright
