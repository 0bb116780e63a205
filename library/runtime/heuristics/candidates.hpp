// The kernels that compete for a kind of problem. They are found and laid out once for all of it.
#pragma once

#include <vector>

#include "runtime/algorithms/tiled/can_implement.hpp"
#include "runtime/heuristics/lanes.hpp"
#include "runtime/support/registry.hpp"

namespace tilewright {

// What the rough model first sees of some kernels, one in each lane. A lane beyond the last kernel
// repeats it. A tile's columns lie along the side that may be narrowed.
struct Outlines {
  Lanes rows;
  Lanes widest;
  Lanes depth;
  Lanes products_per_cycle;
  Mask narrows;
  Mask narrows_m;
  Mask loads_vectors;
  Mask in_use;
};

struct Lineup {
  // Problems of one kind have the same lineup on a device.
  struct Kind {
    explicit Kind(const Problem& problem);
    auto operator<=>(const Kind&) const = default;

    Signature signature;
    bool batch_invariant;
    int64_t largest_cluster;  // That the SM limit allows.
  };

  Lineup(Kind kind, const Device& device, Registry registry);
  Lineup(std::vector<const KernelEntry*> entries, const Device& device);

  std::vector<const KernelEntry*> kernels;
  std::vector<Outlines> outlines;
};

}  // namespace tilewright
