// Puts the selector's choice and its reasons into words, in the caller's terms.
#pragma once

#include <string>
#include <vector>

#include "runtime/heuristics/select.hpp"

namespace tilewright {

// Whole lines. `estimated` are all the plans that the selector estimated, the best among them.
std::string explain(const EstimatedPlan& best, std::vector<EstimatedPlan> estimated, bool is_tuned,
                    const Problem& problem, const Device& device);

}  // namespace tilewright
