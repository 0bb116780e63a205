// How a call divides a wgmma kernel's pipeline into stages.
#pragma once

#include <algorithm>

#include "kernels/wgmma/params.hpp"
#include "runtime/algorithms/tiled/tiling.hpp"

namespace tilewright::wgmma {

inline Stages stages_of(const KernelEntry& entry, const Problem& problem, const Tiling& tiling) {
  const tw_kernel& kernel = entry.description;
  const Policy& policy = policy_of(entry);
  const Stages whole{kernel.stages, policy.a_bytes + policy.b_bytes + policy.scale_bytes,
                     policy.a_bytes};
  if (policy.most_stages <= kernel.stages) return whole;

  const auto room = [](const OperandTile& tile, int side, int64_t extent, int boxes) {
    return tile.room_for(tile.cover(static_cast<int>(std::min<int64_t>(side, extent)), boxes),
                         boxes);
  };
  // A gate's rows start halfway down the tile, however few they are.
  const int a = problem.gated()
                    ? policy.a_bytes
                    : room(tile_of_a(kernel, policy, facts_of(kernel.a_type).bits), tiling.tile.m,
                           problem.m(), policy.a_boxes * tiling.cluster.n);
  const int b = room(tile_of_b(kernel, policy, facts_of(kernel.b_type).bits), tiling.tile.n,
                     problem.n(), policy.b_boxes * tiling.cluster.m);
  // What wgmma reads beyond the last stage must still be the block's own memory.
  const int reach = std::max(policy.a_bytes, a + policy.b_bytes);
  const int bytes = a + b + policy.scale_bytes;
  const int last_start = std::min(policy.pipeline_bytes - bytes, kernel.shared_bytes - reach);
  return {std::min(last_start / bytes + 1, policy.most_stages), bytes, a};
}

}  // namespace tilewright::wgmma
