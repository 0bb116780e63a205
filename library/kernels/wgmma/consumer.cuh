// The consumers' half of the mainloop: a warpgroup multiplies its part of each stage.
#pragma once

#include "kernels/wgmma/block_scales.cuh"
#include "kernels/wgmma/ring.cuh"
#include "kernels/wgmma/row_fragments.cuh"
#include "kernels/wgmma/traits.cuh"

namespace tilewright::wgmma {

template <class T>
class Consumer {
 public:
  using Sum = typename T::Sum;
  using Sums = typename T::Sums;

  __device__ Consumer(const Stages& stages, uint32_t shared, int consumer, int blocks)
      : ring_(stages, shared), rows_(shared + (T::kSwap ? stages.b_start : 0), consumer) {
    ring_.join(blocks);
    if constexpr (T::kBlockScaled) scale_places_ = ScalePlaces::of<T>(stages, shared, consumer);
    constexpr OperandTile kA = T::kA;
    constexpr OperandTile kB = T::kB;
    const Position part = T::part_of(consumer);
    a_ = kA.descriptor(shared + kA.plain_offset(part.m, 0));
    b_ = kB.descriptor(shared + stages.b_start + kB.plain_offset(part.n, 0));
  }

  // Overwrites those of `sums` that lie within `room`. While the tensor cores work on a step, it
  // calls `meanwhile(steps_left)`, but only after `quiet(steps_left)` steps: small tiles run at the
  // pace of the inner loop. During the last step it also calls `at_last()`.
  template <class Quiet, class Meanwhile, class AtLast>
  __device__ __forceinline__ void multiply(int steps, Position room, Sums& sums, Quiet quiet,
                                           Meanwhile meanwhile, AtLast at_last) {
    const int columns = T::kSwap ? room.m : room.n;
    int left = steps;
    if constexpr (T::kPolicy.promotes) {
#pragma unroll
      for (Sum& sum : sums) sum = 0;
    }
    pin_all(sums);
#pragma unroll 1
    do {
      const int pause = left - quiet(left);
      if (room.m <= 0 || room.n <= 0) {
        sit_out(left, pause);
      } else {
        with_narrowest(columns, typename T::Instructions{}, [&](auto instruction) {
          if constexpr (T::kPolicy.promotes) {
            add_steps_in_runs<decltype(instruction)>(sums, left, pause);
          } else {
#pragma unroll 1
            do {
              ring_.await_full();
              if constexpr (T::kPolicy.rows_in_registers) {
                start_step_from_registers<decltype(instruction)>(sums, left != steps);
              } else {
                start_step<decltype(instruction)>(sums, left != steps);
              }
            } while (--left != pause);
          }
        });
      }
      meanwhile(left);
    } while (left > 0);
    at_last();
    await_all_but<0>();
    pin_all(sums);
    ring_.release_held();
  }

 private:
  static constexpr int kInstructionK = 32 / T::kInputBytes;

  // The part lies beyond D. Multiplying stale values would cost power, and so slow the other SMs.
  __device__ void sit_out(int& left, int pause) {
#pragma unroll 1
    for (; left != pause; --left) {
      ring_.await_full();
      ring_.hold_and_advance();
      __syncwarp();  // No wgmma keeps the lanes together, and a late one could miss the phase.
      ring_.release_held();
    }
  }

  template <class Visit, class Only>
  static __device__ void with_narrowest(int /*columns*/, WidestFirst<Only>, Visit visit) {
    visit(Only{});
  }

  template <class Visit, class Widest, class Next, class... Rest>
  static __device__ void with_narrowest(int columns, WidestFirst<Widest, Next, Rest...>,
                                        Visit visit) {
    if (columns > Next::kWidth) return visit(Widest{});
    with_narrowest(columns, WidestFirst<Next, Rest...>{}, visit);
  }

  // One step stays in flight, so that the tensor cores do not idle during the next wait.
  template <class Instruction>
  __device__ void start_step(Sums& sums, bool accumulate) {
    fence();
#pragma unroll
    for (int k = 0; k < T::kPolicy.depth; k += kInstructionK) {
#pragma unroll
      for (int slab = 0; slab < T::kSlabs; ++slab) {
        start<Instruction>(&sums[slab * T::kSlabSums], slab, {k, k}, accumulate || k > 0);
      }
    }
    commit();
    await_all_but<1>();
    ring_.release_held();
    ring_.hold_and_advance();
  }

  // For tf32 whose lines run across k, which wgmma cannot read. The registers of one half of a step
  // are loaded while the tensor cores read those of the other.
  template <class Instruction>
  __device__ void start_step_from_registers(Sums& sums, bool accumulate) {
    constexpr int kInHalf = T::kTileK / kInstructionK / 2 * T::kSlabs;
#pragma unroll
    for (int half = 0; half < 2; ++half) {
      const auto k_of = [&](int i) { return (half * kInHalf + i) / T::kSlabs * kInstructionK; };
      Fragment rows[kInHalf];
#pragma unroll
      for (int i = 0; i < kInHalf; ++i) rows_.load(ring_.offset(), i % T::kSlabs, k_of(i), rows[i]);
      fence();
#pragma unroll
      for (int i = 0; i < kInHalf; ++i) {
        Instruction::multiply(&sums[i % T::kSlabs * T::kSlabSums], rows[i], columns_at(k_of(i)),
                              accumulate || k_of(i) > 0);
      }
      commit();
      await_all_but<1>();
      if (half == 0) ring_.release_held();
    }
    ring_.hold_and_advance();
  }

  // Slabs take turns with the registers of a run. While this consumer adds one, the tensor cores
  // have only the others' work, so the wait for the next stage comes first. Where a step is a
  // single run, that order was a fifth slower.
  template <class Instruction>
  __device__ void add_steps_in_runs(Sums& sums, int& left, int pause) {
    constexpr Run kRun{kInstructionK, T::kKernel.arithmetic == TW_ARITHMETIC_TF32X3};
    constexpr int kRuns = T::kSlabs * T::kPolicy.depth / kRun.depth();
    constexpr int kRunSums = kMmaM * Instruction::kWidth / kGroupThreads;
    Sum of_run[kRunSums] = {};
    RunScales<T, Instruction::kWidth> scales;
    const auto add_run_to = [&](int slab, bool ends_step) {
      await_all_but<0>();
      if (ends_step) ring_.release_held();
      pin_all(of_run);
#pragma unroll
      for (int i = 0; i < kRunSums; ++i) {
        Sum& sum = sums[slab * T::kSlabSums + i];
        sum = T::kBlockScaled ? fmaf(of_run[i], scales[i], sum) : sum + of_run[i];
      }
      pin_all(of_run);
    };
#pragma unroll 1
    do {
      ring_.await_full();
#pragma unroll
      for (int run = 0; run < kRuns; ++run) {
        const int k = run / T::kSlabs * kRun.depth();
        if constexpr (T::kBlockScaled) {
          scales.load(scale_places_, ring_.offset(), run / T::kSlabs, run % T::kSlabs);
        }
        if constexpr (kRuns > 1) add_run_to((run + T::kSlabs - 1) % T::kSlabs, run == 0);
        fence();
#pragma unroll
        for (int i = 0; i < kRun.products(); ++i) {
          const auto [of_a, of_b] = kRun.product(i);
          start<Instruction>(of_run, run % T::kSlabs, {k + of_a, k + of_b}, i > 0);
        }
        commit();
        if constexpr (T::kBlockScaled) scales.multiply();
      }
      ring_.hold_and_advance();
      if constexpr (kRuns == 1) add_run_to(0, true);
    } while (--left != pause);
    if constexpr (kRuns > 1) add_run_to(T::kSlabs - 1, true);
  }

  [[nodiscard]] __device__ uint64_t columns_at(int k) const {
    constexpr OperandTile kTile = T::kSwap ? T::kA : T::kB;
    return moved(T::kSwap ? a_ : b_, ring_.offset() + kTile.plain_offset(0, k));
  }

  template <class Instruction>
  __device__ void start(Sum* sums, int slab, Product product, bool accumulate) const {
    constexpr OperandTile kA = T::kA;
    constexpr OperandTile kB = T::kB;
    const Position first = T::in_d({T::first_row_of(slab), 0});
    const uint64_t a = moved(a_, ring_.offset() + kA.plain_offset(first.m, product.of_a));
    const uint64_t b = moved(b_, ring_.offset() + kB.plain_offset(first.n, product.of_b));
    if constexpr (T::kSwap) {
      Instruction::template multiply<!kB.k_major, !kA.k_major>(sums, b, a, accumulate);
    } else {
      Instruction::template multiply<!kA.k_major, !kB.k_major>(sums, a, b, accumulate);
    }
  }

  // The address is a descriptor's lowest field, and never carries out of it.
  static __device__ uint64_t moved(uint64_t descriptor, uint32_t bytes) {
    return (descriptor >> 32 << 32) | (static_cast<uint32_t>(descriptor) + bytes / 16);
  }

  static __device__ void fence() { asm volatile("wgmma.fence.sync.aligned;" ::: "memory"); }
  static __device__ void commit() { asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory"); }

  template <int kSteps>
  static __device__ void await_all_but() {
    asm volatile("wgmma.wait_group.sync.aligned %0;" ::"n"(kSteps) : "memory");
  }

  // The compiler does not know that wgmma is asynchronous. This stops it from moving a use of the
  // sums across a fence or a wait.
  template <int kCount>
  static __device__ void pin_all(Sum (&sums)[kCount]) {
#pragma unroll
    for (Sum& sum : sums) pin(sum);
  }

  Ring<T> ring_;
  RowFragments<T> rows_;
  ScalePlaces scale_places_{};
  uint64_t a_;
  uint64_t b_;
};

}  // namespace tilewright::wgmma
