// Chooses how to run a grouped product, whose groups' sizes only the device knows.
#pragma once

#include "runtime/contest.hpp"

namespace tilewright {

// Enters the lineup's plans in the contest. A gated problem must be stacked.
void weigh_grouped(const Problem& problem, const Strategy& wanted, const Device& device,
                   const Lineup& lineup, Contest& contest);

}  // namespace tilewright
