// In a grouped kernel, one warp finds the block's tiles ahead of time, and hands them to the
// others.
#pragma once

#include "kernels/group_search.cuh"
#include "kernels/wgmma/barriers.cuh"
#include "kernels/wgmma/traits.cuh"

namespace tilewright::wgmma {

// One warp's place in the queue. Each slot has a tile, and barriers for "full" and "empty".
template <class T>
class TileQueue {
 public:
  __device__ explicit TileQueue(uint32_t shared) : start_(shared + T::kQueueStart) {}

  static __device__ void init_barriers(uint32_t shared) {
    for (TileQueue queue(shared); queue.turn_ < kQueueSlots; ++queue.turn_) {
      queue.full().init(1);
      queue.empty().init(32 * T::kLoadingWarps + kGroupThreads * T::kConsumers);
    }
  }

  // The last tile that it puts has no tokens.
  __device__ void fill(const LayerParams& params) {
    GroupSearch search(params.groups, params.group_tiling, params.output.n);
    const Cluster cluster = T::cluster(params);
#pragma unroll 1
    for (;; ++turn_) {
      const GroupTile tile =
          search.find(cluster.index_of(blockIdx.x) + turn_ * cluster.index_of(gridDim.x));
      empty().wait(lap() ^ 1);
      if (elect_one()) {
        *slot() = {tile.group, tile.along_m, tile.tokens.begin, tile.tokens.end};
        full().arrive();
      }
      if (tile.tokens.begin == tile.tokens.end) return;
    }
  }

  __device__ GroupTile take() {
    full().wait(lap());
    const int4 read = *slot();
    // The shuffles show the compiler that the warp agrees.
    const auto agreed = [](int value) { return __shfl_sync(~0U, value, 0); };
    const GroupTile tile{agreed(read.x), agreed(read.y), {agreed(read.z), agreed(read.w)}};
    empty().arrive();  // Every lane, because an arrival follows only its own lane's read.
    ++turn_;
    return tile;
  }

 private:
  [[nodiscard]] __device__ uint32_t address() const {
    return start_ + turn_ % kQueueSlots * kQueueSlotBytes;
  }

  [[nodiscard]] __device__ int4* slot() const {
    return static_cast<int4*>(__cvta_shared_to_generic(address()));
  }

  [[nodiscard]] __device__ Barrier full() const { return {address() + 16}; }
  [[nodiscard]] __device__ Barrier empty() const { return {address() + 24}; }
  [[nodiscard]] __device__ uint32_t lap() const { return turn_ / kQueueSlots % 2; }

  uint32_t start_;
  uint32_t turn_ = 0;
};

}  // namespace tilewright::wgmma
