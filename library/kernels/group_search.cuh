// Finds the tiles of a grouped product. A warp looks at 32 groups at a time.
#pragma once

#include "kernels/scheduler/groups.hpp"

namespace tilewright {

// The previous kernel may write the ends, so await it first.
class GroupSearch {
 public:
  __device__ GroupSearch(const Groups& groups, const GroupTiling& tiling, int tokens)
      : groups_(groups), tiling_(tiling), tokens_(tokens) {}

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

  // Joins the values of this lane and of all before it.
  template <class Value, class Join>
  static __device__ Value scan(Value value, int lane, Join join) {
#pragma unroll
    for (int apart = 1; apart < kLanes; apart *= 2) {
      const Value earlier = __shfl_up_sync(~0U, value, apart);
      if (lane >= apart) value = join(value, earlier);
    }
    return value;
  }

  const Groups& groups_;
  const GroupTiling& tiling_;
  int tokens_;
  int groups_before_ = 0;
  int tokens_before_ = 0;
  uint32_t tiles_before_ = 0;
};

}  // namespace tilewright
