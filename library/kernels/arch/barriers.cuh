// Hopper's barriers and fences. Addresses are in the shared window.
#pragma once

#include <cstdint>

#include "kernels/arch/cluster.cuh"

namespace tilewright::wgmma {

// An mbarrier. A phase ends once all its arrivals, and all the bytes expected, have come.
struct Barrier {
  uint32_t address;

  __device__ void init(int arrivals) const {
    asm volatile("mbarrier.init.shared::cta.b64 [%0], %1;" ::"r"(address), "r"(arrivals)
                 : "memory");
  }

  __device__ void arrive() const {
    asm volatile("mbarrier.arrive.shared::cta.b64 _, [%0];" ::"r"(address) : "memory");
  }

  // The same barrier of another block of the cluster, or of this one.
  [[nodiscard]] __device__ Barrier in_block(uint32_t rank) const {
    Barrier theirs;
    asm("mapa.shared::cluster.u32 %0, %1, %2;" : "=r"(theirs.address) : "r"(address), "r"(rank));
    return theirs;
  }

  // For a barrier from in_block(), or one of this block. It orders none of this thread's own
  // accesses, because that would take a fence as slow as a GPU-wide one.
  __device__ void arrive_in_cluster() const {
    asm volatile("mbarrier.arrive.relaxed.cluster.shared::cluster.b64 _, [%0];" ::"r"(address)
                 : "memory");
  }

  __device__ void arrive_and_expect(int bytes) const {
    asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(address), "r"(bytes)
                 : "memory");
  }

  // Arrives once the cp.async copies that this thread has started have ended.
  __device__ void arrive_after_copies() const {
    asm volatile("cp.async.mbarrier.arrive.noinc.shared::cta.b64 [%0];" ::"r"(address) : "memory");
  }

  // Waits until the phase of this parity has ended. A new barrier counts as having ended parity 1.
  // Other blocks may arrive, but only shared memory is acquired: a full acquire would empty L1.
  __device__ void wait(uint32_t parity) const {
    asm volatile(
        "{ .reg .pred done;\n"
        "  retry: mbarrier.try_wait.parity.relaxed.cluster.shared::cta.b64 done, [%0], %1;\n"
        "  @!done bra retry; }\n"
        "fence.acquire.sync_restrict::shared::cluster.cluster;" ::"r"(address),
        "r"(parity)
        : "memory");
  }
};

// Orders the ordinary shared-memory accesses that this thread has made, or waited for, before later
// ones by TMA or wgmma.
__device__ inline void fence_before_async_proxy() {
  asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
}

// Orders accesses to this block's shared memory before a later arrive_in_cluster().
__device__ inline void fence_before_arrival() {
  asm volatile("fence.release.sync_restrict::shared::cta.cluster;" ::: "memory");
}

// Named barriers: 1 is for all consumers, 2 to 5 for one consumer each, and the others belong to
// wgmma/barrier_setup.cuh.
__device__ inline void sync_consumers(int consumers) {
  asm volatile("bar.sync 1, %0;" ::"r"(128 * consumers) : "memory");
}

__device__ inline void sync_warpgroup(int consumer) {
  asm volatile("bar.sync %0, 128;" ::"r"(consumer + 2) : "memory");
}

__device__ inline bool any_in_warpgroup(int consumer, bool mine) {
  uint32_t any;
  asm volatile(
      "{ .reg .pred p;\n"
      "  setp.ne.u32 p, %2, 0;\n"
      "  bar.red.or.pred p, %1, 128, p;\n"
      "  selp.u32 %0, 1, 0, p; }"
      : "=r"(any)
      : "r"(consumer + 2), "r"(uint32_t{mine})
      : "memory");
  return __any_sync(~0U, any != 0) != 0;  // The vote shows the compiler that a warp agrees.
}

// True in one thread of a converged warp, always the same one. Unlike a test of the lane, it
// tells ptxas that one thread runs, so TMA instructions need no loop over the lanes.
__device__ inline bool elect_one() {
  uint32_t elected;
  asm volatile("{ .reg .pred p; elect.sync _|p, 0xffffffff; selp.u32 %0, 1, 0, p; }"
               : "=r"(elected));
  return elected != 0;
}

}  // namespace tilewright::wgmma
