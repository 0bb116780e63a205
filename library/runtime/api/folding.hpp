// Whether a call runs as it was given, or with its batches folded. Every function of the API that
// plans decides it here, so that they agree.
#pragma once

#include <optional>

#include "runtime/algorithms/tuned.hpp"
#include "runtime/problem/fold.hpp"
#include "runtime/support/error.hpp"

namespace tilewright {

// Calls `plan` with the form of the problem that is to run, and returns that form if it is the
// folded one. `plan` must queue nothing, because it is called again if it refuses the folded form.
template <class Planner>
std::optional<Problem> plan_with_folding(const Problem& problem, const Device& device, Planner plan,
                                         decltype(&tuned_plan) tuned = tuned_plan) {
  std::optional<Problem> folded = fold_batches(problem);
  // A tuning file that has only the batch may have kept no kernel that suits the larger product.
  if (folded && tuned(problem, device) && !tuned(*folded, device)) folded.reset();
  try {
    if (folded) plan(*folded);
  } catch (const Failure&) {
    // The least panel of a small batch needs less scratch memory than that of the larger product.
    // And any other refusal should name the caller's own sizes.
    folded.reset();
  }
  if (!folded) plan(problem);
  return folded;
}

}  // namespace tilewright
