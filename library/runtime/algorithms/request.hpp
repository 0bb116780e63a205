// What a caller has chosen of a plan, in the runtime's column-major terms.
#pragma once

#include "runtime/algorithms/tiled/plan.hpp"

namespace tilewright {

// Whatever is zero is still to be chosen.
struct PlanRequest {
  tw_algorithm algorithm = TW_ALGORITHM_AUTO;
  TiledPlan tiled{};  // Any choice here comes with TW_ALGORITHM_TILED.
};

PlanRequest validate_request(const tw_plan& given, const Problem& problem, Registry registry);

}  // namespace tilewright
