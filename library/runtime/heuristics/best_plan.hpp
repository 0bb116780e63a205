// Keeps the best of the plans that the selector estimates, or says why there is none.
#pragma once

#include <utility>

#include "runtime/algorithms/tiled/refusals.hpp"
#include "runtime/heuristics/select.hpp"

namespace tilewright {

class BestPlan {
 public:
  BestPlan(const Problem& problem, std::vector<EstimatedPlan>* estimated)
      : problem_(problem), estimated_(estimated) {}

  // Whether the call has the scratch memory for it. It also sets `over_cap`.
  [[nodiscard]] bool has_scratch_for(EstimatedPlan& candidate) {
    const size_t bytes = candidate.plan.scratch_bytes();
    candidate.over_cap = bytes > problem_.resources.scratch_cap;
    if (bytes <= problem_.resources.scratch_limit.value_or(SIZE_MAX)) return true;
    if (!has_rejected() || scratch_rank(candidate) < scratch_rank(least_rejected_))
      least_rejected_ = candidate;
    return false;
  }

  // For one that the call has the scratch memory for, and that now has its estimate.
  void consider(const EstimatedPlan& candidate) {
    if (estimated_) estimated_->push_back(candidate);
    if (!best_.plan.entry || candidate.rank() < best_.rank()) best_ = candidate;
  }

  // Its plan has no kernel until one has been considered.
  [[nodiscard]] const EstimatedPlan& so_far() const { return best_; }

  [[nodiscard]] bool has_rejected() const { return least_rejected_.plan.entry != nullptr; }

  [[nodiscard]] EstimatedPlan result(const TiledPlan& wanted, const Device& device) const {
    if (has_rejected() &&
        (!best_.plan.entry || least_rejected_.missing_parts < best_.missing_parts)) {
      refuse_for_scratch(least_rejected_.plan, wanted, problem_);
    }
    if (!best_.plan.entry) refuse_for_kernels(wanted, problem_, device);
    return best_;
  }

 private:
  static std::pair<int, size_t> scratch_rank(const EstimatedPlan& one) {
    return {one.missing_parts, one.plan.scratch_bytes()};
  }

  const Problem& problem_;
  std::vector<EstimatedPlan>* estimated_;
  EstimatedPlan best_;
  EstimatedPlan least_rejected_;  // The smallest of those that need too much scratch memory.
};

}  // namespace tilewright
