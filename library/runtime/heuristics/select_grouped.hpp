// Chooses how to run a grouped product, whose groups' sizes only the device knows.
#pragma once

#include "runtime/heuristics/best_plan.hpp"

namespace tilewright {

// Enters the lineup's plans in the contest. A gated problem must be stacked.
void weigh_grouped(const Problem& problem, const TiledPlan& wanted, const Device& device,
                   const Lineup& lineup, Contest& contest);

}  // namespace tilewright
