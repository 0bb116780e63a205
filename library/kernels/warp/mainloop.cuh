// The loop over k of every warp-level kernel.
#pragma once

#include <utility>

#include "kernels/warp/agenda.cuh"
#include "kernels/warp/async_loader.cuh"
#include "kernels/warp/product.cuh"
#include "kernels/warp/register_loader.cuh"

namespace tilewright::warp {

// Two pipelines, one inside the other. A block loads later steps into a ring of stages while it
// multiplies one. A warp reads the next round's fragments while it multiplies this round's.
// A gate's weights are loaded and read beside A, and meet the same fragments of B.
template <class T, Deal kA, Deal kB, class Products = std::make_integer_sequence<int, T::kProducts>>
class Mainloop;

template <class T, Deal kA, Deal kB, int... kProduct>
class Mainloop<T, kA, kB, std::integer_sequence<int, kProduct...>> {
 public:
  __device__ Mainloop(const typename T::Params& params, const Task& task, uint32_t shared)
      : a_{loader(Pieces<kA>::of(T::weights(params, kProduct), task.tile.batch,
                                 {task.corner.m, task.first_step * kDepth}, task.end.m))...},
        b_(Pieces<kB>::of(params.b, task.tile.batch, {task.corner.n, task.first_step * kDepth},
                          task.end.n)),
        k_left_(min(params.k - task.first_step * kDepth, task.steps * kDepth)),
        shared_(shared),
        a_origin_(A::origin({T::warp_corner().m, T::slice() * T::kSliceDepth}, T::lane())),
        b_origin_(B::origin({T::warp_corner().n, T::slice() * T::kSliceDepth}, T::lane())) {}

  __device__ void run(Product<T>& product) {
    uint32_t filling = 0;
#pragma unroll 1
    for (; filling < kAhead * kStageBytes; filling += kStageBytes) {
      start_loading(filling);
      carry_on_loading(0, 1);
      finish_loading(filling);
    }
    await_stage();

    uint32_t reading = 0;
    if (kStages == 1) filling = 0;
    Round next = read(reading, 0);
#pragma unroll 1
    do {
      start_loading(filling);
#pragma unroll
      for (int round = 0; round < kRounds; ++round) {
        const Round current = next;
        if (round < kRounds - 1) next = read(reading, round + 1);
        if (round < kLoadingRounds) carry_on_loading(round, kLoadingRounds);
        // The barrier comes a round early, so that the next stage's first reads overlap the last
        // round. All reads of this stage are before it, so it also frees the stage for filling.
        if (round == kRounds - 1) {
          if (kStages == 1) __syncthreads();
          finish_loading(filling);
          await_stage();
          filling = reading;
          reading = reading == (kStages - 1) * kStageBytes ? 0 : reading + kStageBytes;
          next = read(reading, 0);
        }
        (product.add(kProduct, current.a[kProduct], current.b), ...);
      }
    } while (k_left_ > -kAhead * kDepth);
    if constexpr (kAsynchronous) await_copies<0>();  // Steps beyond the last may be getting zeros.
  }

 private:
  using A = typename Product<T>::A;
  using B = typename Product<T>::B;

  struct Round {
    A a[T::kProducts];
    B b;
  };

  static constexpr bool kAsynchronous = T::kPolicy.asynchronous;
  static constexpr int kDepth = T::kKernel.tile.k;
  static constexpr int kRounds = T::kSliceDepth / T::kKernel.instruction.k;
  static constexpr int kLoadingRounds = kRounds > 1 ? kRounds - 1 : 1;
  static constexpr int kStages = T::kKernel.stages;
  static constexpr int kAhead = kStages > 1 ? kStages - 1 : 1;
  static constexpr int kABytes = T::kPolicy.a_bytes;
  static constexpr int kBStart = T::kProducts * kABytes;
  static constexpr int kStageBytes = kBStart + T::kPolicy.b_bytes;
  static_assert(kStages * kStageBytes <= T::kKernel.shared_bytes);

  template <Deal kDeal>
  static __device__ auto loader(const Pieces<kDeal>& pieces) {
    if constexpr (kAsynchronous) {
      return AsyncLoader<kDeal>(pieces);
    } else {
      return RegisterLoader<kDeal, T::kKernel.alignment, T::kKernel.a_type>(pieces);
    }
  }

  __device__ void start_loading(uint32_t stage) {
    (a_[kProduct].start(shared_ + stage + kProduct * kABytes, k_left_), ...);
    b_.start(shared_ + stage + kBStart, k_left_);
  }

  __device__ void carry_on_loading(int part, int parts) {
    (a_[kProduct].carry_on(part, parts), ...);
    b_.carry_on(part, parts);
  }

  __device__ void finish_loading(uint32_t stage) {
    (a_[kProduct].finish(shared_ + stage + kProduct * kABytes), ...);
    b_.finish(shared_ + stage + kBStart);
    k_left_ -= kDepth;
    if constexpr (kAsynchronous) commit_copies();
  }

  static __device__ void await_stage() {
    if constexpr (kAsynchronous) await_copies<kAhead - 1>();
    __syncthreads();
  }

  __device__ Round read(uint32_t stage, int round) {
    if (round == 0) {
      a_reads_ = opaque(shared_ + stage + a_origin_);
      b_reads_ = opaque(shared_ + stage + kBStart + b_origin_);
    }
    Round fragments;
    (fragments.a[kProduct].read(a_reads_, round, kProduct * kABytes), ...);
    fragments.b.read(b_reads_, round);
    return fragments;
  }

  decltype(loader(Pieces<kA>{})) a_[T::kProducts];
  decltype(loader(Pieces<kB>{})) b_;
  int k_left_;  // From the next step to be loaded.
  uint32_t shared_;
  int a_origin_;
  int b_origin_;
  uint32_t a_reads_ = 0;  // The origins, in the stage that is being read.
  uint32_t b_reads_ = 0;
};

}  // namespace tilewright::warp
