// The GEMM of the simt, wmma and mma families, in which each warp loads, multiplies and stores.
#pragma once

#include "kernels/dependent_launch.cuh"
#include "kernels/warp/epilogue.cuh"
#include "kernels/warp/mainloop.cuh"

namespace tilewright::warp {

template <class Config>
class Kernel {
 public:
  using Params = typename Traits<Config>::Params;

  static __device__ void run(const Params& params) {
    extern __shared__ __align__(kBankRowBytes) unsigned char warp_shared[];
    const auto shared = static_cast<uint32_t>(__cvta_generic_to_shared(warp_shared));

    await_previous_kernel();
    Agenda<T> agenda(params);
    for (uint32_t index = blockIdx.x; index < agenda.size(); index += gridDim.x) {
      Task task = agenda.task(index);
      if (task.steps == 0) continue;
      Product<T> product(params);
      multiply(params, task, shared, product);
      // Any sooner, and the next kernel's blocks would crowd onto the SMs that have room.
      if (index + gridDim.x >= agenda.size()) admit_next_kernel();
      __syncthreads();  // The stages become patches.

      // Worked out again, because the mainloop has no registers to spare for it.
      task = agenda.task(opaque(index));
      const uint32_t patch = shared + this_thread() / kLanes * T::kPolicy.staging_bytes;
      typename T::Sums sums;
      product.finish(sums, patch);
      add_slices(sums, shared);
      if (T::slice() == 0 &&
          (task.slice.count == 1 || params.schedule.split() == TW_SPLIT_PARALLEL ||
           meet_in_memory(params.partials, task.slice, Team{}, sums))) {
        Epilogue<T>::run(params, task, sums, patch);
      }
      __syncthreads();  // And the patches become stages again.
    }
  }

 private:
  using T = Traits<Config>;
  static_assert(T::kKernel.threads / kLanes * T::kPolicy.staging_bytes <= T::kKernel.shared_bytes);

  // The warps of the first slice.
  struct Team {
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

  // Wide elements whose lines are not whole, aligned pieces have a mainloop of their own.
  static __device__ void multiply(const Params& params, const Task& task, uint32_t shared,
                                  Product<T>& product) {
    constexpr Deal kA = T::kGeometry.a;
    constexpr Deal kB = T::kGeometry.b;
    if constexpr (kA.operand.is_wide() && (kA.piece > 1 || kB.piece > 1)) {
      const auto is_whole = [&](int which) {
        return Pieces<kA>::make_up(T::weights(params, which), task.tile.batch,
                                   {task.end.m, params.k});
      };
      if (!is_whole(0) || (T::kProducts == 2 && !is_whole(1)) ||
          !Pieces<kB>::make_up(params.b, task.tile.batch, {task.end.n, params.k})) {
        using InElements = Mainloop<T, kA.in_elements(), kB.in_elements()>;
        return InElements(params, task, shared).run(product);
      }
    }
    Mainloop<T, kA, kB>(params, task, shared).run(product);
  }

  // Where a block's warps divide k, the others hand their sums to the first slice's, in turn.
  static __device__ void add_slices(typename T::Sums& sums, uint32_t shared) {
    if constexpr (T::kKernel.warps.k > 1) {
      using Memory = Spill<typename T::Part, T::kProducts * T::kParts * T::kSums, T::kSliceThreads>;
      using Vector = typename Memory::Vector;
      static_assert(Memory::kVectors * sizeof(Vector) <= T::kKernel.shared_bytes);
      Vector* mine = in_shared<Vector>(shared) + this_thread() % T::kSliceThreads;
      __syncthreads();  // Every warp has finished with its patch.
#pragma unroll 1
      for (int slice = 1; slice < T::kKernel.warps.k; ++slice) {
        if (T::slice() == slice) Memory::write(mine, sums);
        __syncthreads();
        if (T::slice() == 0) Memory::add(mine, sums);
        __syncthreads();
      }
    }
  }
};

}  // namespace tilewright::warp
