// The selector's model of time for one tiled kernel on one problem.
#pragma once

#include <variant>

#include "runtime/heuristics/persistent_cost.hpp"
#include "runtime/heuristics/resident_cost.hpp"

namespace tilewright {

// Each family makes the one that suits the way its blocks take their tiles.
struct CostModel {
  // The split must be feasible.
  [[nodiscard]] Estimate estimate(Split split) const {
    return std::visit([&](const auto& one) { return one.estimate(split); }, model);
  }

  // No split in this mode can take less.
  [[nodiscard]] float floor(tw_split mode) const {
    return std::visit([&](const auto& one) { return one.floor(mode); }, model);
  }

  // Those that work side by side.
  [[nodiscard]] int blocks_on_sm() const {
    return std::visit([](const auto& one) { return one.blocks_on_sm(); }, model);
  }

  std::variant<PersistentModel, ResidentModel> model;
};

}  // namespace tilewright
