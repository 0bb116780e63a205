// The host half of a kernel family: its launch, and its part of the cost model.
#pragma once

#include "kernels/entry.hpp"
#include "kernels/scheduler/schedule.hpp"
#include "runtime/algorithms/tiled/split.hpp"
#include "runtime/heuristics/cost.hpp"
#include "runtime/launch/grid.hpp"

namespace tilewright {

// Nothing is copied if `to` is null.
struct Repack {
  Matrix from;
  Matrix to;  // Laid out as packed() says.
  // For copies on demand. It gets the address at which each matrix can be read aligned.
  std::byte* pointers = nullptr;
};

struct Family {
  // An SM's multiply-adds of the kernel's elements, roughly. A complex one counts once.
  float (*products_per_cycle)(const tw_kernel& kernel, const Device& device);

  CostModel (*cost_model)(const KernelEntry& entry, const Problem& problem, const Panel& panel,
                          const Tiling& tiling, const Device& device);

  bool (*splits_in_cluster)(const KernelEntry& entry);

  // The sides fit an int, and A and B have the kernel's layout and alignment.
  void (*launch)(const KernelEntry& entry, const Problem& problem, const Tiling& tiling,
                 const Schedule& schedule, const Partials& partials, const Queue& queue);

  // Null where no kernel needs a copy. A pointer, so that only builds that need it link it.
  void (*repack)(const Repack& a, const Repack& b, const Queue& queue);
};

}  // namespace tilewright
