// A far cheaper model of time than cost.hpp's. It need only find the plans that deserve that one.
#pragma once

#include <array>
#include <limits>

#include "runtime/algorithms/tiled/plan.hpp"
#include "runtime/heuristics/candidates.hpp"
#include "runtime/launch/device.hpp"

namespace tilewright {

constexpr float kNever = std::numeric_limits<float>::infinity();

// Some shapes of cluster. A lane that is not in use has no places.
struct Clusters {
  Lanes m;
  Lanes n;
  Lanes places;
};

// A kernel in those clusters, with a width of tile for each.
struct CoarseEstimates {
  Lanes cycles;
  Lanes widths;
};

// Of an operand, through the cache.
struct CoarseReading {
  float cycles;  // For an element.
  float reach;   // Half of the requests merge where this many tiles differ.
};

class CoarseModel {
 public:
  CoarseModel(const Problem& problem, const TiledPlan& wanted, const Device& device);

  // Coarser still: it knows nothing of clusters. A lane without a kernel takes kNever.
  [[nodiscard]] std::vector<Lanes> prefilter(const Candidates& candidates,
                                             PanelChooser& chooser) const;

  // With tiles that fill their last wave, and with fewer and wider ones, which suit a split.
  // Where the two are the same, the second take kNever.
  [[nodiscard]] std::array<CoarseEstimates, 2> estimate(const KernelEntry& entry,
                                                        const Panel& panel,
                                                        const Clusters& clusters) const;

 private:
  const Problem& problem_;
  const Device& device_;
  int wanted_width_;
  float places_;
  float per_split_;
  CoarseReading reads_of_a_;
  CoarseReading reads_of_b_;
  float cut_writes_;     // Cycles, times a cluster's side along m.
  bool copies_words_;    // Whether threads that load can do so without their registers.
  float per_unaligned_;  // For an element that they load.
};

}  // namespace tilewright
