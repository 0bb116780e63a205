// Hands a block's new mbarriers to all that use them. It is on the path from one kernel to the
// next, so a warp waits only when it has nothing else to do, and only for the warp that made them.
#pragma once

#include "kernels/wgmma/ring.cuh"
#include "kernels/wgmma/staging.cuh"
#include "kernels/wgmma/tile_queue.cuh"

namespace tilewright::wgmma {

// Warps that wait at one named barrier must do so at the same instruction, so each kind of producer
// has its own.
enum class Job : uint8_t { kOperands = 0, kScales = 6, kTiles = 7 };

template <class T>
struct SetUp {
  // Every warp that has work calls this first, and later the one of the two below that is its own.
  static __device__ void begin(uint32_t shared, const Cluster& cluster, bool is_maker) {
    const int blocks = cluster.blocks();
    if (is_maker && elect_one()) {
      Ring<T>::init_barriers(shared, cluster);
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
      tell<Job::kOperands>();
      if constexpr (T::kGrouped) tell<Job::kTiles>();
      if constexpr (T::kBlockScaled) tell<Job::kScales>();
    }
  }

  template <Job kJob>
  static __device__ void end_in_producer(int blocks) {
    if (blocks > 1) {
      cluster_wait();
    } else {
      asm volatile("bar.sync %0, %1;" ::"n"(static_cast<int>(kJob)), "n"(kThreads<kJob>)
                   : "memory");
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
  // Of the maker and of the warps with that job.
  template <Job kJob>
  static constexpr int kThreads = 32 * (1 + (kJob == Job::kOperands ? T::kOperandWarps : 1));

  template <Job kJob>
  static __device__ void tell() {
    asm volatile("bar.arrive %0, %1;" ::"n"(static_cast<int>(kJob)), "n"(kThreads<kJob>)
                 : "memory");
  }
};

}  // namespace tilewright::wgmma
