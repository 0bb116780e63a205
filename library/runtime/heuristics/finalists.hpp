// Puts kernels, with their clusters and widths, in a rough order of speed. There are hundreds of
// these, and the full model on all would take the host far longer than the launch.
#pragma once

#include <optional>
#include <vector>

#include "runtime/heuristics/coarse_cost.hpp"

namespace tilewright {

struct Entrant {
  const KernelEntry* entry;
  Panel panel;
  Blocking blocking;
};

class ShortList {
 public:
  // Every entrant keeps what `wanted` has chosen.
  ShortList(const Problem& problem, const TiledPlan& wanted, const Device& device,
            const Lineup& lineup);

  // The likeliest of those that have not been taken.
  std::optional<Entrant> take();

 private:
  struct Group {
    std::array<Sketches, 2> sketches;
    float best;
    const KernelEntry* entry;
    const Clusters* clusters;  // Null if the cluster is the kernel's own, or the one wanted.
  };

  void sketch_more();
  [[nodiscard]] Clusters with_places(Lanes m, Lanes n) const;
  void sketch(const KernelEntry& entry, const Clusters* choices);

  const Problem& problem_;
  const TiledPlan& wanted_;
  const Device& device_;
  RoughModel model_;
  PanelChooser panels_;
  Clusters small_;
  Clusters large_;
  Registry kernels_;
  std::vector<Lanes> glances_;  // At the kernels, in their order; kNever once they are sketched.
  size_t waiting_;              // To be sketched.
  std::vector<Group> groups_;
};

}  // namespace tilewright
