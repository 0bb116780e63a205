// The warp-level families' part of the cost model.
#pragma once

#include "runtime/families/family.hpp"

namespace tilewright::warp {

float products_per_cycle(const tw_kernel& kernel, const Device& device);

CostModel cost_model(const KernelEntry& entry, const Problem& problem, const Panel& panel,
                     const Tiling& tiling, const Device& device);

}  // namespace tilewright::warp
