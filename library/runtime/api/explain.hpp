// Puts a choice and its reasons into words, in the caller's terms.
#pragma once

#include <string>
#include <vector>

#include "runtime/heuristics/select.hpp"

namespace tilewright {

struct Choice {
  TiledPlan plan;
  bool tuned = false;
  std::vector<Candidate> weighed{};  // Empty unless the reasons were asked for.
};

// Whole lines.
std::string explain(const Problem& problem, const Choice& choice, const Device& device);

}  // namespace tilewright
