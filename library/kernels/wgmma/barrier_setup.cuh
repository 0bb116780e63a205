// Initialises a block's mbarriers and publishes them. This is on the critical path from one kernel
// to the next, so a warp waits as late as it can, and only for the warp that initialises them.
#pragma once

#include "kernels/epilogue/wgmma_staging.cuh"
#include "kernels/mainloop/pipeline.cuh"
#include "kernels/scheduler/tile_queue.cuh"

namespace tilewright::wgmma {

// Warps that wait at one named barrier must do so at the same instruction, so each role has its
// own. The values are the barriers' numbers.
enum class ProducerRole : uint8_t { kOperands = 0, kScales = 6, kTiles = 7 };

template <class T>
struct BarrierSetup {
  // Every warp calls this first, and later one of end_in_producer(), end_in_consumer() and exit().
  static __device__ void begin(uint32_t shared, const Cluster& cluster, bool initialises) {
    const int blocks = cluster.blocks();
    if (initialises && elect_one()) {
      Pipeline<T>::init_barriers(shared, cluster);
      Staging<T>::init_barriers(shared);
      if constexpr (T::Scheduler::kSearches) TileQueue<T>::init_barriers(shared);
      fence_before_async_proxy();
      // This releases the inits alone, which is cheaper than a releasing arrival.
      if (blocks > 1) asm volatile("fence.mbarrier_init.release.cluster;" ::: "memory");
    }
    __syncwarp();
    if (blocks > 1) {
      cluster_arrive_relaxed();
    } else if (initialises) {
      signal<ProducerRole::kOperands>();
      if constexpr (T::Scheduler::kSearches) signal<ProducerRole::kTiles>();
      if constexpr (T::kBlockScaled) signal<ProducerRole::kScales>();
    }
  }

  template <ProducerRole kRole>
  static __device__ void end_in_producer(int blocks) {
    if (blocks > 1) {
      cluster_wait();
    } else {
      asm volatile("bar.sync %0, %1;" ::"n"(static_cast<int>(kRole)), "n"(kThreads<kRole>)
                   : "memory");
    }
  }

  // For a warp that has no use for the barriers.
  static __device__ void exit(int blocks) {
    if (blocks > 1) cluster_wait();
    asm volatile("exit;");
  }

  // The initialising warp is a consumer's, so the consumers' own barrier is enough.
  static __device__ void end_in_consumer(int blocks) {
    if (blocks > 1) {
      cluster_wait();
    } else {
      sync_consumers(T::kConsumers);
    }
  }

 private:
  // Of the initialising warp and the warps with that role.
  template <ProducerRole kRole>
  static constexpr int kThreads =
      32 * (1 + (kRole == ProducerRole::kOperands ? T::kOperandWarps : 1));

  template <ProducerRole kRole>
  static __device__ void signal() {
    asm volatile("bar.arrive %0, %1;" ::"n"(static_cast<int>(kRole)), "n"(kThreads<kRole>)
                 : "memory");
  }
};

}  // namespace tilewright::wgmma
