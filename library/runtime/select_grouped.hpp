// Chooses how to run a grouped product, whose groups' sizes only the device knows.
#pragma once

#include "runtime/select.hpp"

namespace tilewright {

// Like select(), for a problem that is already stacked. It leaves the raster to be chosen.
Strategy select_grouped(const Problem& problem, const Strategy& wanted, const Device& device,
                        const Lineup& lineup, std::vector<Candidate>* weighed);

}  // namespace tilewright
