// Runs a child plan on each panel of a problem, after repacking the operands that need it.
#pragma once

#include <utility>

#include "runtime/algorithms/algorithm.hpp"

namespace tilewright {

class PanelPlan final : public ExecutionPlan {
 public:
  // The copies are laid out for `entry`'s kernel.
  PanelPlan(const KernelEntry& entry, const Panel& panel, SharedPlan child, float cycles)
      : ExecutionPlan(panel.scratch_bytes() + child->scratch_bytes(), cycles),
        entry_(&entry),
        panel_(panel),
        child_(std::move(child)) {}

  void run(const Problem& problem, Arena arena, const Queue& queue) const override;

  [[nodiscard]] tw_plan to_api_plan(const Problem& problem) const override {
    tw_plan plan = child_->to_api_plan(problem);
    plan.workspace_bytes = scratch_bytes();
    return plan;
  }

 private:
  const KernelEntry* entry_;
  Panel panel_;
  SharedPlan child_;
};

}  // namespace tilewright
