// Chooses the plans that deserve the full cost model. Kernels, clusters and widths make hundreds of
// combinations, and the full model on all of them would take the host far longer than the launch.
#pragma once

#include <optional>
#include <vector>

#include "runtime/heuristics/coarse_cost.hpp"

namespace tilewright {

struct Finalist {
  const KernelEntry* entry;
  Panel panel;
  Blocking blocking;
};

class Finalists {
 public:
  // Every finalist keeps what `wanted` has chosen.
  Finalists(const Problem& problem, const TiledPlan& wanted, const Device& device,
            const Candidates& candidates);

  // The likeliest of those that have not been taken.
  std::optional<Finalist> take();

 private:
  struct Group {
    std::array<CoarseEstimates, 2> estimates;
    float best;
    const KernelEntry* entry;
    const Clusters* clusters;  // Null if the cluster is the kernel's own, or the one wanted.
  };

  void estimate_more();
  [[nodiscard]] Clusters with_places(Lanes m, Lanes n) const;
  void estimate(const KernelEntry& entry, const Clusters* choices);

  const Problem& problem_;
  const TiledPlan& wanted_;
  const Device& device_;
  CoarseModel model_;
  PanelChooser panels_;
  Clusters small_;
  Clusters large_;
  Registry kernels_;
  std::vector<Lanes> prefiltered_;  // By kernel; kNever once it has a coarse estimate.
  size_t waiting_;                  // Kernels that have no coarse estimate yet.
  std::vector<Group> groups_;
};

}  // namespace tilewright
