// Hands a block's new mbarriers to all that use them. It is on the path from one kernel to the
// next, so a warp waits only when it has nothing else to do, and only for the warp that made them.
#pragma once

#include "kernels/wgmma/ring.cuh"
#include "kernels/wgmma/staging.cuh"
#include "kernels/wgmma/tile_queue.cuh"

namespace tilewright::wgmma {

template <class T>
struct SetUp {
  // Every warp that has work calls this first, and later the one of the two below that is its own.
  static __device__ void begin(uint32_t shared, int blocks, bool is_maker) {
    if (is_maker && elect_one()) {
      Ring<T>::init_barriers(shared, blocks);
      Staging<T>::init_barriers(shared);
      if constexpr (T::kGrouped) TileQueue<T>::init_barriers(shared);
      fence_before_async_proxy();
      // This releases the inits alone, which is cheaper than a releasing arrival.
      if (blocks > 1) asm volatile("fence.mbarrier_init.release.cluster;" ::: "memory");
    }
    __syncwarp();
    if (blocks > 1) {
      cluster_arrive_relaxed();
    } else if (is_maker) {
      asm volatile("bar.arrive 0, %0;" ::"n"(kMakerAndProducer) : "memory");
    }
  }

  static __device__ void end_in_producer(int blocks) {
    if (blocks > 1) {
      cluster_wait();
    } else {
      asm volatile("bar.sync 0, %0;" ::"n"(kMakerAndProducer) : "memory");
    }
  }

  // For a warp that has no use for the barriers.
  static __device__ void leave(int blocks) {
    if (blocks > 1) cluster_wait();
    asm volatile("exit;");
  }

  // The maker is one of the consumers' warps.
  static __device__ void end_in_consumer(int blocks) {
    if (blocks > 1) {
      cluster_wait();
    } else {
      sync_consumers(T::kConsumers);
    }
  }

 private:
  static constexpr int kMakerAndProducer = 32 * (1 + T::kLoadingWarps + (T::kGrouped ? 1 : 0));
};

}  // namespace tilewright::wgmma
