// Finds a skinny kernel's fastest design for a problem. It touches no GPU.
#pragma once

#include "runtime/algorithms/skinny/design.hpp"

namespace tilewright::skinny {

struct EstimatedDesign {
  Choice choice;
  Design design;
  float cycles;
};

// The kernels are not empty, and serve the problem. Their designs keep `wanted`, which is a split
// that they have, as far as k is long enough.
EstimatedDesign search(Registry kernels, const Problem& problem, Split wanted,
                       const Device& device);

}  // namespace tilewright::skinny
