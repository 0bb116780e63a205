// Linked into every build that has no tuning file.
#include "runtime/algorithms/tuned.hpp"

namespace tilewright {

std::optional<TiledPlan> tuned_plan(const Problem& /*problem*/, const Device& /*device*/) {
  return std::nullopt;
}

}  // namespace tilewright
