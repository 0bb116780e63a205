// How the blocks of a cluster wait for one another and read one another's memory, from sm_90.
#pragma once

#include <cstdint>

namespace tilewright {

// The cluster's own barrier, for whole warps. It waits for every thread that has not exited.
__device__ inline void cluster_arrive() {
  asm volatile("barrier.cluster.arrive.release;" ::: "memory");
}

__device__ inline void cluster_arrive_relaxed() {
  asm volatile("barrier.cluster.arrive.relaxed;" ::: "memory");
}

__device__ inline void cluster_wait() {
  asm volatile("barrier.cluster.wait.acquire;" ::: "memory");
}

// The same place in the shared memory of another block of the cluster.
template <class T>
__device__ const T* in_block(const T* mine, uint32_t rank) {
  const T* theirs;
  asm("mapa.u64 %0, %1, %2;" : "=l"(theirs) : "l"(mine), "r"(rank));
  return theirs;
}

}  // namespace tilewright
