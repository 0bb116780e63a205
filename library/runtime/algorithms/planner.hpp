// Finds the plan for a call: a cached one, or else the fastest that any algorithm offers.
#pragma once

#include <span>

#include "runtime/algorithms/algorithm.hpp"

namespace tilewright {

// With an `explanation` to write, it plans afresh. That comes to the same plan as the cache holds.
SharedPlan plan_call(const Problem& problem, const PlanRequest& request, const Device& device,
                     std::string* explanation = nullptr);

// It does not use the cache, and also makes an algorithm's child plans.
// If every algorithm that supports the problem refuses it, this fails with the first one's reason.
SharedPlan fastest_plan(std::span<const Algorithm* const> algorithms, const Problem& problem,
                        const PlanRequest& request, const Device& device, std::string* reasons);

}  // namespace tilewright
