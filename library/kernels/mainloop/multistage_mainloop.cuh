// The mainloop of every warp-level kernel.
#pragma once

#include <utility>

#include "kernels/concepts.cuh"
#include "kernels/load/async_loader.cuh"
#include "kernels/load/register_loader.cuh"
#include "kernels/mainloop/warp_mma.cuh"

namespace tilewright::warp {

// Two pipelines, one inside the other. A block loads later k-tiles into its stages while it
// multiplies one. A warp reads the next k-block's fragments while it multiplies this k-block's. A
// gate's weights are loaded and read beside A, and multiply the same fragments of B.
template <class T, ThreadMap kA, ThreadMap kB,
          class Products = std::make_integer_sequence<int, T::kProducts>>
class MultistageMainloop;

template <class T, ThreadMap kA, ThreadMap kB, int... kProduct>
class MultistageMainloop<T, kA, kB, std::integer_sequence<int, kProduct...>> {
 public:
  __device__ MultistageMainloop(const typename T::KernelParams& params, const WorkTile& work,
                                uint32_t shared)
      : a_{LoaderA(TileIterator<kA>::of(T::weights(params, kProduct), work.tile.batch,
                                        {work.coord.at.m, work.first_k_tile * kDepth},
                                        work.end_m))...},
        b_(TileIterator<kB>::of(params.b, work.tile.batch,
                                {work.coord.at.n, work.first_k_tile * kDepth}, work.coord.end_n)),
        k_left_(min(params.k - work.first_k_tile * kDepth, work.k_tiles * kDepth)),
        shared_(shared),
        a_origin_(A::origin({T::warp_origin().m, T::slice() * T::kSliceDepth}, T::lane())),
        b_origin_(B::origin({T::warp_origin().n, T::slice() * T::kSliceDepth}, T::lane())) {}

  __device__ void run(WarpMma<T>& mma) {
    uint32_t filling = 0;
#pragma unroll 1
    for (; filling < kAhead * kStageBytes; filling += kStageBytes) {
      start_loads(filling);
      issue_loads(0, 1);
      finish_loads(filling);
    }
    await_stage();

    uint32_t reading = 0;
    if (kStages == 1) filling = 0;
    KBlock next = read(reading, 0);
#pragma unroll 1
    do {
      start_loads(filling);
#pragma unroll
      for (int k_block = 0; k_block < kKBlocks; ++k_block) {
        const KBlock current = next;
        if (k_block < kKBlocks - 1) next = read(reading, k_block + 1);
        if (k_block < kLoadingKBlocks) issue_loads(k_block, kLoadingKBlocks);
        // The barrier comes one k-block early, so that the next stage's first reads overlap the
        // last MMAs. All reads of this stage precede it, so it also frees the stage for refilling.
        if (k_block == kKBlocks - 1) {
          if (kStages == 1) __syncthreads();
          finish_loads(filling);
          await_stage();
          filling = reading;
          reading = reading == (kStages - 1) * kStageBytes ? 0 : reading + kStageBytes;
          next = read(reading, 0);
        }
        (mma.add(kProduct, current.a[kProduct], current.b), ...);
      }
    } while (k_left_ > -kAhead * kDepth);
    // Stages beyond the last k-tile may still be receiving zeros.
    if constexpr (kAsynchronous) cp_async::wait<0>();
  }

 private:
  using A = typename WarpMma<T>::A;
  using B = typename WarpMma<T>::B;

  struct KBlock {
    A a[T::kProducts];
    B b;
  };

  static constexpr bool kAsynchronous = T::kPolicy.asynchronous;
  static constexpr int kDepth = T::kKernel.tile.k;
  static constexpr int kKBlocks = T::kSliceDepth / T::kKernel.instruction.k;
  static constexpr int kLoadingKBlocks = kKBlocks > 1 ? kKBlocks - 1 : 1;
  static constexpr int kStages = T::kKernel.stages;
  static constexpr int kAhead = kStages > 1 ? kStages - 1 : 1;
  static constexpr int kABytes = T::kPolicy.a_bytes;
  static constexpr int kBStart = T::kProducts * kABytes;
  static constexpr int kStageBytes = kBStart + T::kPolicy.b_bytes;
  static_assert(kStages * kStageBytes <= T::kKernel.shared_bytes);

  using LoaderA = std::conditional_t<kAsynchronous, AsyncLoader<kA>,
                                     RegisterLoader<kA, T::kKernel.alignment, T::kKernel.a_type>>;
  using LoaderB = std::conditional_t<kAsynchronous, AsyncLoader<kB>,
                                     RegisterLoader<kB, T::kKernel.alignment, T::kKernel.b_type>>;
  static_assert(concepts::Loader<LoaderA> && concepts::Loader<LoaderB>);

  __device__ void start_loads(uint32_t stage) {
    (a_[kProduct].start(shared_ + stage + kProduct * kABytes, k_left_), ...);
    b_.start(shared_ + stage + kBStart, k_left_);
  }

  __device__ void issue_loads(int part, int parts) {
    (a_[kProduct].issue(part, parts), ...);
    b_.issue(part, parts);
  }

  __device__ void finish_loads(uint32_t stage) {
    (a_[kProduct].finish(shared_ + stage + kProduct * kABytes), ...);
    b_.finish(shared_ + stage + kBStart);
    k_left_ -= kDepth;
    if constexpr (kAsynchronous) cp_async::commit();
  }

  static __device__ void await_stage() {
    if constexpr (kAsynchronous) cp_async::wait<kAhead - 1>();
    __syncthreads();
  }

  __device__ KBlock read(uint32_t stage, int k_block) {
    if (k_block == 0) {
      a_reads_ = opaque(shared_ + stage + a_origin_);
      b_reads_ = opaque(shared_ + stage + kBStart + b_origin_);
    }
    KBlock fragments;
    (fragments.a[kProduct].read(a_reads_, k_block, kProduct * kABytes), ...);
    fragments.b.read(b_reads_, k_block);
    return fragments;
  }

  LoaderA a_[T::kProducts];
  LoaderB b_;
  int k_left_;  // From the next k-tile to be loaded, to the end of the work's k.
  uint32_t shared_;
  int a_origin_;
  int b_origin_;
  uint32_t a_reads_ = 0;  // The origins, in the stage that is being read.
  uint32_t b_reads_ = 0;
};

}  // namespace tilewright::warp
