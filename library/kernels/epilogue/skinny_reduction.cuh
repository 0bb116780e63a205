// Adds up the parts of k that a skinny kernel's teams, and the blocks of its cluster, have summed.
// The order is fixed, so the bits repeat.
#pragma once

#include "kernels/arch/cluster.cuh"
#include "kernels/skinny/params.hpp"

namespace tilewright::skinny {

constexpr int kAddedAtOnce = 8;

// The first of `count` slices of `size` accumulators becomes their sum. A whole block calls this,
// after a barrier, and it ends with one.
template <class Accumulator>
__device__ void reduce_slices(Accumulator* slices, int count, int size) {
  while (count > 1) {
    const int end = count * size;
    count = (count + kAddedAtOnce - 1) / kAddedAtOnce;
    const int kept = count * size;
    // In place, because no other thread reads an element that this one writes.
#pragma unroll 1
    for (auto at = static_cast<int>(threadIdx.x); at < kept; at += static_cast<int>(blockDim.x)) {
      Accumulator sum = slices[at];
#pragma unroll
      for (int i = 1; i < kAddedAtOnce; ++i) {
        sum += at + i * kept < end ? slices[at + i * kept] : Accumulator{};
      }
      slices[at] = sum;
    }
    __syncthreads();
  }
}

// The same for one slice in each block of a cluster. The block of rank 0 gets the sum.
template <class Accumulator>
__device__ void reduce_cluster(Accumulator* slice, int blocks, int rank, int size) {
#if __CUDA_ARCH__ >= 900
  cluster_arrive();
  cluster_wait();
#pragma unroll 1
  for (auto at = static_cast<int>(threadIdx.x); rank == 0 && at < size;
       at += static_cast<int>(blockDim.x)) {
    Accumulator sum = slice[at];
#pragma unroll
    for (int i = 1; i < kMostSlicesInCluster; ++i) {
      sum += i < blocks ? *in_block(slice + at, i) : Accumulator{};
    }
    slice[at] = sum;
  }
  // No block may exit, or refill its stages, while the first still reads them. The reads have
  // returned, so this needs no fence.
  __syncthreads();
  cluster_arrive_relaxed();
  cluster_wait();
#endif
}

}  // namespace tilewright::skinny
