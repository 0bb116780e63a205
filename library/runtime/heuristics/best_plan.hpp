// Keeps the best of the plans that a selector weighs, or says why there is none.
#pragma once

#include <utility>

#include "runtime/algorithms/tiled/refusals.hpp"
#include "runtime/heuristics/select.hpp"

namespace tilewright {

class Contest {
 public:
  Contest(const Problem& problem, std::vector<Candidate>* weighed)
      : problem_(problem), weighed_(weighed) {}

  // Whether the call has the scratch memory for it. It also sets `over_cap`.
  [[nodiscard]] bool admits(Candidate& candidate) {
    const size_t bytes = candidate.plan.scratch_bytes();
    candidate.over_cap = bytes > problem_.resources.scratch_cap;
    if (bytes <= problem_.resources.scratch_limit.value_or(SIZE_MAX)) return true;
    if (!has_turned_away() || thrift(candidate) < thrift(thriftiest_)) thriftiest_ = candidate;
    return false;
  }

  // For one that was admitted, and now has its estimate.
  void enter(const Candidate& candidate) {
    if (weighed_) weighed_->push_back(candidate);
    if (!best_.plan.entry || candidate.rank() < best_.rank()) best_ = candidate;
  }

  // Its plan has no kernel until one is entered.
  [[nodiscard]] const Candidate& best() const { return best_; }

  [[nodiscard]] bool has_turned_away() const { return thriftiest_.plan.entry != nullptr; }

  [[nodiscard]] TiledPlan winner(const TiledPlan& wanted, const Device& device) const {
    if (has_turned_away() &&
        (!best_.plan.entry || thriftiest_.missing_parts < best_.missing_parts)) {
      refuse_for_scratch(thriftiest_.plan, wanted, problem_);
    }
    if (!best_.plan.entry) refuse_for_kernels(wanted, problem_, device);
    return best_.plan;
  }

 private:
  static std::pair<int, size_t> thrift(const Candidate& one) {
    return {one.missing_parts, one.plan.scratch_bytes()};
  }

  const Problem& problem_;
  std::vector<Candidate>* weighed_;
  Candidate best_;
  Candidate thriftiest_;  // Of those that were turned away.
};

}  // namespace tilewright
