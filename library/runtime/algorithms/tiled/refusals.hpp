// What a caller is told when the selector finds no plan.
#pragma once

#include "runtime/algorithms/tiled/plan.hpp"
#include "runtime/launch/device.hpp"

namespace tilewright {

// `nearest` is the plan that needs the least.
[[noreturn]] void refuse_for_scratch(const TiledPlan& nearest, const TiledPlan& wanted,
                                     const Problem& problem);

[[noreturn]] void refuse_for_kernels(const TiledPlan& wanted, const Problem& problem,
                                     const Device& device);

}  // namespace tilewright
