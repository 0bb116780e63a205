// The warp-level kernel's reductions over k: among a block's warps, and among blocks.
#pragma once

#include "kernels/epilogue/split_k.cuh"
#include "kernels/warp/traits.cuh"

namespace tilewright::warp {

// Sliced-K: where a block's warps divide k, the first slice adds the others' accumulators in order.
template <class T>
__device__ void reduce_in_block(typename T::Accumulators& acc, uint32_t shared) {
  if constexpr (T::kKernel.warps.k > 1) {
    using Memory = PartialTile<typename T::Part, T::kProducts * T::kParts * T::kAccumulators,
                               T::kSliceThreads>;
    using Vector = typename Memory::Vector;
    static_assert(Memory::kVectors * sizeof(Vector) <= T::kKernel.shared_bytes);
    Vector* mine = in_shared<Vector>(shared) + this_thread() % T::kSliceThreads;
    __syncthreads();  // Every warp has finished with its staging buffer.
#pragma unroll 1
    for (int slice = 1; slice < T::kKernel.warps.k; ++slice) {
      if (T::slice() == slice) Memory::write(mine, acc);
      __syncthreads();
      if (T::slice() == 0) Memory::add(mine, acc);
      __syncthreads();
    }
  }
}

// The warps that then hold the block's accumulators, as the Team of reduce_in_memory().
template <class T>
struct FirstSlice {
  static constexpr int kThreads = T::kSliceThreads;
  static __device__ int count() { return 1; }
  static __device__ int index() { return 0; }
  static __device__ uint32_t thread() { return this_thread(); }

  static __device__ bool any(bool mine) {
    int result = 0;
    asm volatile(
        "{ .reg .pred p; setp.ne.b32 p, %1, 0; bar.red.or.pred p, 1, %2, p;"
        "  selp.b32 %0, 1, 0, p; }"
        : "=r"(result)
        : "r"(int{mine}), "n"(kThreads)
        : "memory");
    return result != 0;
  }
};

}  // namespace tilewright::warp
