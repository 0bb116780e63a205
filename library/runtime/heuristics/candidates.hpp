// The kernels that can serve a signature. They are found once, and laid out for the prefilter.
#pragma once

#include <vector>

#include "runtime/algorithms/tiled/can_implement.hpp"
#include "runtime/heuristics/lanes.hpp"
#include "runtime/support/registry.hpp"

namespace tilewright {

// What the prefilter sees of some kernels, one in each lane. A lane beyond the last kernel
// repeats it. A tile's columns lie along the side that may be narrowed.
struct TileShapes {
  Lanes rows;
  Lanes widest;
  Lanes depth;
  Lanes products_per_cycle;
  Mask narrows;
  Mask narrows_m;
  Mask loads_vectors;
  Mask in_use;
};

struct Candidates {
  // Problems with the same key have the same candidates on a device.
  struct Key {
    explicit Key(const Problem& problem);
    auto operator<=>(const Key&) const = default;

    Signature signature;
    bool batch_invariant;
    int64_t largest_cluster;  // That the SM limit allows.
  };

  Candidates(const Key& key, const Device& device, Registry registry);
  Candidates(std::vector<const KernelEntry*> entries, const Device& device);

  std::vector<const KernelEntry*> kernels;  // The tiled ones.
  std::vector<TileShapes> tile_shapes;
  std::vector<const KernelEntry*> skinny_kernels;
};

// Among the built kernels.
const Candidates& candidates_for(const Problem& problem, const Device& device);

}  // namespace tilewright
