// The tile scheduler of grouped products. Only the device knows the groups' sizes, so a warp
// searches them, 32 groups at a time.
#pragma once

#include "kernels/scheduler/groups.hpp"
#include "kernels/scheduler/schedule.hpp"

namespace tilewright {

// The previous kernel may write the ends, so await it first.
template <class T>
class GroupedScheduler {
  static_assert(T::kKernel.op_b == TW_OP_N, "A tile may start at any token.");

 public:
  using Found = GroupTile;
  static constexpr bool kSplitsK = false;
  static constexpr bool kSearches = true;

  __device__ explicit GroupedScheduler(const typename T::KernelParams& params)
      : params_(params),
        groups_(params.groups),
        tiling_(params.group_tiling),
        tokens_(params.output.n) {}

  // An upper bound. Hopper has none, because its queue ends at the first empty tile.
  [[nodiscard]] __device__ uint32_t size() const { return params_.most_group_tiles; }

  // A group counts as a batch.
  __device__ WorkTile operator[](uint32_t index) {
    const GroupTile tile = find(index);
    const int k_tiles = tile.tokens.begin < tile.tokens.end ? whole_k(params_).k_tiles : 0;
    return {
        {{tile.group, {}}, 0, k_tiles, {0, 0, 1, 0}}, coord_of(params_, tile), params_.output.m};
  }

  static __device__ Work whole_k(const typename T::KernelParams& params) {
    return {{}, 0, ceil_div(params.k, T::kKernel.tile.k), {0, 0, 1, 0}};
  }

  static __device__ TileCoord coord_of(const typename T::KernelParams& params,
                                       const GroupTile& tile) {
    return {{T::origin_of(params, {tile.along_m, 0}).m, tile.tokens.begin},
            tile.group,
            tile.tokens.end};
  }

  // A whole warp calls this, with indices that never decrease.
  __device__ GroupTile find(uint32_t index) {
    const auto lane = static_cast<int>(threadIdx.x % kLanes);
#pragma unroll 1
    for (; groups_before_ < groups_.count; groups_before_ += kLanes) {
      const int own = lane < groups_.count - groups_before_
                          ? max(groups_.end_of(groups_before_ + lane, tokens_), tokens_before_)
                          : tokens_before_;
      const int end = scan(own, lane, [](int a, int b) { return max(a, b); });
      const int last_end = __shfl_up_sync(~0U, end, 1);
      const Tokens mine{lane == 0 ? tokens_before_ : last_end, end};
      const int first_lane = groups_.first_group - groups_before_;
      const uint32_t tiles = lane < first_lane ? 0 : tiling_.tiles_in(mine);
      const uint32_t so_far =
          tiles_before_ + scan(tiles, lane, [](uint32_t a, uint32_t b) { return a + b; });

      if (const uint32_t beyond = __ballot_sync(~0U, so_far > index)) {
        const int owner = __ffs(static_cast<int>(beyond)) - 1;
        const auto of_owner = [&](auto value) { return __shfl_sync(~0U, value, owner); };
        return tiling_.tile(owner - first_lane, {of_owner(mine.begin), of_owner(mine.end)},
                            index - of_owner(so_far - tiles));
      }
      tokens_before_ = __shfl_sync(~0U, end, kLanes - 1);
      tiles_before_ = __shfl_sync(~0U, so_far, kLanes - 1);
    }
    return {};
  }

 private:
  static constexpr int kLanes = 32;

  // An inclusive scan over the warp's lanes.
  template <class Value, class Join>
  static __device__ Value scan(Value value, int lane, Join join) {
#pragma unroll
    for (int apart = 1; apart < kLanes; apart *= 2) {
      const Value earlier = __shfl_up_sync(~0U, value, apart);
      if (lane >= apart) value = join(value, earlier);
    }
    return value;
  }

  const typename T::KernelParams& params_;
  const Groups& groups_;
  const GroupTiling& tiling_;
  int tokens_;
  int groups_before_ = 0;
  int tokens_before_ = 0;
  uint32_t tiles_before_ = 0;
};

}  // namespace tilewright
