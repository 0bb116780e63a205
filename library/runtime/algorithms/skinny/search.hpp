// Finds a skinny kernel's fastest design for a problem. It touches no GPU.
#pragma once

#include <vector>

#include "runtime/algorithms/skinny/design.hpp"

namespace tilewright::skinny {

struct EstimatedDesign {
  Design design;
  float cycles;
};

// The kernels are not empty, and serve the problem. Their designs keep `wanted`, which is a split
// that they have, as far as k is long enough. Every design that is estimated is added to
// `estimated`, if there is one.
EstimatedDesign search(Registry kernels, const Problem& problem, Split wanted, const Device& device,
                       std::vector<EstimatedDesign>* estimated = nullptr);

}  // namespace tilewright::skinny
