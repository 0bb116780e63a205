// The choices of the tiled algorithm, in the runtime's column-major terms.
#pragma once

#include "kernels/entry.hpp"
#include "runtime/algorithms/tiled/split.hpp"
#include "runtime/support/registry.hpp"

namespace tilewright {

// In a request, zeros are still to be chosen.
struct TiledPlan {
  const KernelEntry* entry = nullptr;
  Split split{};
  tw_raster raster = TW_RASTER_AUTO;
  int band_width = 0;
  Blocking blocking{};  // Its width stays 0 if the kernel's tile cannot be narrowed.
  Panel panel{};
  SplitScratch split_scratch{};

  // Whether the caller chose nothing. Some problems settle the split by themselves.
  [[nodiscard]] bool is_automatic(const Problem& problem) const {
    return !entry && raster == TW_RASTER_AUTO && band_width == 0 &&
           (!problem.may_split() || (split.mode == TW_SPLIT_AUTO && split.count == 0));
  }

  // In this order: the copies of A and B, the partial sums, and their counters.
  [[nodiscard]] size_t scratch_bytes() const {
    return panel.scratch_bytes() + split_scratch.bytes();
  }
};

// From the caller's terms, and back.
TiledPlan validate_tiled_plan(const tw_plan& given, const Problem& problem, Registry registry);
tw_plan to_api_plan(const TiledPlan& plan, const Problem& problem);

// Fails unless `kernel` is one of the registry's. `name` is what the caller knows it as.
const KernelEntry& validate_kernel(const char* name, const tw_kernel* kernel, Registry registry);

// The problem must be no larger than the plan's panel, and not stacked.
Tiling tiling_of(const TiledPlan& plan, const Problem& problem);
Schedule schedule_of(const TiledPlan& plan, const Tiling& tiling);

}  // namespace tilewright
