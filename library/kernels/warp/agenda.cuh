// From a work index to a block's part of D and of k: by the schedule, or among the groups.
#pragma once

#include "kernels/group_search.cuh"
#include "kernels/warp/traits.cuh"

namespace tilewright::warp {

// A group counts as a batch.
struct Task : Work {
  Position corner;  // In D.
  Position end;     // No row or column from here on may be read or stored.
};

template <class T, bool kGrouped = T::kKernel.grouped != 0>
class Agenda {
 public:
  __device__ explicit Agenda(const Params& params) : params_(params) {}

  [[nodiscard]] __device__ uint32_t size() const { return params_.schedule.size(); }

  [[nodiscard]] __device__ Task task(uint32_t index) const {
    const Work work = params_.schedule[index];
    return {work,
            {work.tile.cluster.m * T::kTileOfD.m, work.tile.cluster.n * T::kTileOfD.n},
            {params_.output.m, params_.output.n}};
  }

 private:
  const Params& params_;
};

// Every warp searches by itself and finds the same, so a block needs no barrier to agree.
template <class T>
class Agenda<T, true> {
  static_assert(T::kKernel.op_b == TW_OP_N, "A tile may start at any token.");

 public:
  __device__ explicit Agenda(const VariantParams& params)
      : params_(params), search_(params.groups, params.group_tiling, params.output.n) {}

  [[nodiscard]] __device__ uint32_t size() const { return params_.most_group_tiles; }

  // A whole warp calls this, with indices that never decrease.
  __device__ Task task(uint32_t index) {
    const auto [group, along_m, tokens] = search_.find(index);
    const int steps = tokens.begin < tokens.end ? ceil_div(params_.k, T::kKernel.tile.k) : 0;
    return {{.tile = {group, {}}, .first_step = 0, .steps = steps, .slice = {0, 0, 1, 0}},
            {along_m * T::kTileOfD.m, tokens.begin},
            {params_.output.m, tokens.end}};
  }

 private:
  const VariantParams& params_;
  GroupSearch search_;
};

}  // namespace tilewright::warp
