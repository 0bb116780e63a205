// One launch of a tiled kernel, with the helper kernel that its split of k needs.
#pragma once

#include "runtime/algorithms/algorithm.hpp"

namespace tilewright {

// It runs problems no larger than the plan's panel, whose operands the kernel can read in place.
class KernelPlan final : public ExecutionPlan {
 public:
  KernelPlan(const TiledPlan& plan, float cycles)
      : ExecutionPlan(plan.split_scratch.bytes(), cycles), plan_(plan) {}

  void run(const Problem& problem, Arena arena, const Queue& queue) const override;

  [[nodiscard]] tw_plan to_api_plan(const Problem& problem) const override {
    return tilewright::to_api_plan(plan_, problem);
  }

 private:
  TiledPlan plan_;
};

}  // namespace tilewright
