// On Hopper, one warp runs a searching scheduler ahead of time, and queues its tiles for the rest.
#pragma once

#include "kernels/arch/barriers.cuh"
#include "kernels/arch/memory.cuh"
#include "kernels/wgmma/traits.cuh"

namespace tilewright::wgmma {

// One warp's state in the queue. Each slot has a tile, and a "full" and an "empty" mbarrier.
template <class T>
class TileQueue {
 public:
  using Found = typename T::Scheduler::Found;

  __device__ explicit TileQueue(uint32_t shared) : start_(shared + T::kQueueStart) {}

  static __device__ void init_barriers(uint32_t shared) {
    for (TileQueue queue(shared); queue.turn_ < kQueueSlots; ++queue.turn_) {
      queue.full().init(1);
      queue.empty().init(32 * T::kLoadingWarps + kGroupThreads * T::kConsumers);
    }
  }

  // The last tile that it puts is empty.
  __device__ void fill(const typename T::KernelParams& params) {
    typename T::Scheduler scheduler(params);
    const Cluster cluster = T::cluster(params);
#pragma unroll 1
    for (;; ++turn_) {
      const Found found =
          scheduler.find(cluster.index_of(blockIdx.x) + turn_ * cluster.index_of(gridDim.x));
      empty().wait(phase() ^ 1);
      if (elect_one()) {
        *slot() = __builtin_bit_cast(int4, found);
        full().arrive();
      }
      if (found.empty()) return;
    }
  }

  __device__ Found take() {
    full().wait(phase());
    const int4 read = *slot();
    const int4 agreed{warp_uniform(read.x), warp_uniform(read.y), warp_uniform(read.z),
                      warp_uniform(read.w)};
    empty().arrive();  // Every lane arrives, because an arrival orders only its own lane's read.
    ++turn_;
    return __builtin_bit_cast(Found, agreed);
  }

 private:
  [[nodiscard]] __device__ uint32_t address() const {
    return start_ + turn_ % kQueueSlots * kQueueSlotBytes;
  }

  [[nodiscard]] __device__ int4* slot() const { return in_shared<int4>(address()); }

  [[nodiscard]] __device__ Barrier full() const { return {address() + 16}; }
  [[nodiscard]] __device__ Barrier empty() const { return {address() + 24}; }
  [[nodiscard]] __device__ uint32_t phase() const { return turn_ / kQueueSlots % 2; }

  uint32_t start_;
  uint32_t turn_ = 0;
};

}  // namespace tilewright::wgmma
