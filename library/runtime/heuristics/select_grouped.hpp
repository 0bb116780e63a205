// Chooses how to run a grouped product, whose groups' sizes only the device knows.
#pragma once

#include "runtime/heuristics/best_plan.hpp"

namespace tilewright {

// Gives `best` a plan for each candidate. A gated problem must be stacked.
void estimate_grouped(const Problem& problem, const TiledPlan& wanted, const Device& device,
                      const Candidates& candidates, BestPlan& best);

}  // namespace tilewright
