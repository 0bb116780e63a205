// Chooses how to run a problem. It touches no GPU, so it can be tested for any.
#pragma once

#include <tuple>
#include <vector>

#include "runtime/algorithms/tiled/plan.hpp"
#include "runtime/heuristics/candidates.hpp"
#include "runtime/heuristics/cost.hpp"

namespace tilewright {

struct Candidate {
  TiledPlan plan;
  int missing_parts = 0;  // Of a forced split, for want of steps.
  bool over_cap = false;  // Of scratch memory.
  bool may_wait = false;  // An SM limit means a shared GPU, where only pairs are sure to find room.
  Estimate cycles{};

  // The least is the best.
  [[nodiscard]] auto rank() const {
    return std::tuple(missing_parts, over_cap, may_wait, cycles.total);
  }
};

// Keeps what `wanted` has chosen, and chooses the rest. The problem must multiply something, and be
// of the lineup's kind. Every plan that was weighed is added to `weighed`, unless that is null.
TiledPlan select(const Problem& problem, const TiledPlan& wanted, const Device& device,
                 const Lineup& lineup, std::vector<Candidate>* weighed = nullptr);

}  // namespace tilewright
