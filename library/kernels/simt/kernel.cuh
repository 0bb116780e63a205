// A GEMM on the ordinary arithmetic units, for any size and alignment.
#pragma once

#include "kernels/dependent_launch.cuh"
#include "kernels/linear_combination.cuh"
#include "kernels/partial_sums.cuh"
#include "kernels/simt/layout.hpp"
#include "kernels/simt/operand.cuh"
#include "kernels/simt/params.hpp"

namespace tilewright::simt {

template <class Config>
class Kernel {
 public:
  static __device__ void run(const Params& params) {
    extern __shared__ __align__(16) unsigned char simt_shared[];
    auto* stages = reinterpret_cast<Stage*>(simt_shared);
    const Position first = first_of_thread();

    await_previous_kernel();
    admit_next_kernel();
    for (uint32_t index = blockIdx.x; index < params.schedule.size(); index += gridDim.x) {
      Work work = params.schedule[index];
      if (work.steps == 0) continue;
      Sums sums = {};
      mainloop(params, work, corner_of(work), first, stages, sums);

      // Worked out again, because the mainloop has no registers to spare for it.
      asm volatile("" : "+r"(index));
      work = params.schedule[index];
      const Position corner = corner_of(work);
      if (params.schedule.split() == TW_SPLIT_PARALLEL) {
        write_for_second_kernel(params, work, corner + first, sums);
      } else if (work.slice.count == 1 ||
                 meet_in_memory(params.partials, work.slice, Team{}, sums)) {
        epilogue(params.output, work.tile.batch, corner + first, sums);
      }
    }
  }

 private:
  static constexpr tw_kernel kKernel = Config::kKernel;
  static constexpr Policy kPolicy = Config::kPolicy;
  static constexpr int kTileM = kKernel.tile.m;
  static constexpr int kTileN = kKernel.tile.n;
  static constexpr int kTileK = kKernel.tile.k;
  static constexpr int kStages = kKernel.stages;

  using Sum = typename Element<kKernel.accumulator>::Storage;
  using Result = Element<kKernel.d_type>;
  using LoaderA = OperandLoader<Element<kKernel.a_type>, kTileM, kTileK, kKernel.op_a != TW_OP_N,
                                kKernel.threads>;
  using LoaderB = OperandLoader<Element<kKernel.b_type>, kTileN, kTileK, kKernel.op_b == TW_OP_N,
                                kKernel.threads>;

  static constexpr Side kRows{kTileM, kKernel.warps.m, kPolicy.lanes_m, sizeof(Sum)};
  static constexpr Side kColumns{kTileN, kKernel.warps.n, kPolicy.lanes_n, sizeof(Sum)};
  static constexpr int kRowCount = kRows.per_thread();
  static constexpr int kColumnCount = kColumns.per_thread();
  using Sums = Sum[kColumnCount * kRowCount];

  struct Team {
    static constexpr int kThreads = kKernel.threads;
    static __device__ int count() { return 1; }
    static __device__ int index() { return 0; }
    static __device__ uint32_t thread() { return threadIdx.x; }
    static __device__ bool any(bool mine) { return __syncthreads_or(mine) != 0; }
  };

  struct Stage {
    Sum a[kTileK][kPolicy.pitch_a];
    Sum b[kTileK][kPolicy.pitch_b];
  };
  static_assert(kStages * sizeof(Stage) <= kKernel.shared_bytes);
  static_assert(kRowCount * kColumnCount * kKernel.threads == kTileM * kTileN);

  static __device__ Position corner_of(const Work& work) {
    return {work.tile.cluster.m * kTileM, work.tile.cluster.n * kTileN};
  }

  static __device__ Position first_of_thread() {
    constexpr Side kM = kRows;
    constexpr Side kN = kColumns;
    const int warp = static_cast<int>(threadIdx.x / 32);
    const int lane = static_cast<int>(threadIdx.x % 32);
    return {kM.first(warp % kM.warps, lane % kM.lanes), kN.first(warp / kM.warps, lane / kM.lanes)};
  }

  static __device__ void mainloop(const Params& params, const Work& work, Position corner,
                                  Position first, Stage* stages, Sums& sums) {
    const int k_start = work.first_step * kTileK;
    LoaderA a(params.a, corner.m, params.output.m - corner.m, k_start, work.tile.batch);
    LoaderB b(params.b, corner.n, params.output.n - corner.n, k_start, work.tile.batch);
    int k_left = params.k - k_start;
    a.fetch(k_left);
    b.fetch(k_left);
    for (int step = 0; step < work.steps; ++step) {
      Stage& stage = stages[step % kStages];
      // All must have finished reading this stage. With two, the last step's barrier shows that.
      if (kStages == 1 || step == 0) __syncthreads();
      a.deposit(stage.a);
      b.deposit(stage.b);
      __syncthreads();  // Each thread reads what the others wrote.

      k_left = step + 1 < work.steps ? k_left - kTileK : 0;
      a.fetch(k_left);
      b.fetch(k_left);
      multiply(stage, first, sums);
    }
  }

  static __device__ void multiply(const Stage& stage, Position first, Sums& sums) {
#pragma unroll
    for (int k = 0; k < kTileK; ++k) {
      Sum a[kRowCount];
      Sum b[kColumnCount];
      read<kRows>(&stage.a[k][first.m], a);
      read<kColumns>(&stage.b[k][first.n], b);
#pragma unroll
      for (int j = 0; j < kColumnCount; ++j) {
#pragma unroll
        for (int i = 0; i < kRowCount; ++i) {
          sums[j * kRowCount + i] = fma(a[i], b[j], sums[j * kRowCount + i]);
        }
      }
    }
  }

  template <Side kSide, int kCount>
  static __device__ void read(const Sum* first, Sum (&values)[kCount]) {
    constexpr Side kLocal = kSide;
    constexpr int kRun = kLocal.run();
    struct alignas(kRun * sizeof(Sum)) Run {
      Sum values[kRun];
    };
#pragma unroll
    for (int start = 0; start < kCount; start += kRun) {
      const Run run = *reinterpret_cast<const Run*>(first + kLocal.offset(start));
#pragma unroll
      for (int i = 0; i < kRun; ++i) values[start + i] = run.values[i];
    }
  }

  // Calls `visit(place, sum)` for the thread's sums that lie in D. Places count from its first.
  template <class Visit>
  static __device__ void for_each_sum(const Output& output, Position first, const Sums& sums,
                                      Visit visit) {
    constexpr Side kM = kRows;
    constexpr Side kN = kColumns;
#pragma unroll
    for (int j = 0; j < kColumnCount; ++j) {
      if (first.n + kN.offset(j) >= output.n) break;
#pragma unroll
      for (int i = 0; i < kRowCount; ++i) {
        if (first.m + kM.offset(i) >= output.m) continue;
        visit(Position{kM.offset(i), kN.offset(j)}, sums[j * kRowCount + i]);
      }
    }
  }

  static __device__ void write_for_second_kernel(const Params& params, const Work& work,
                                                 Position first, const Sums& sums) {
    Sum* to = partial_at<Sum>(params.partials, work, first);
    for_each_sum(params.output, first, sums, [&](Position place, Sum sum) {
      to[place.n * params.partials.sums.ld + place.m] = sum;
    });
  }

  static __device__ void epilogue(const Output& output, int batch, Position first,
                                  const Sums& sums) {
    using Storage = typename Result::Storage;
    const LinearCombination<kKernel.accumulator, kKernel.d_type> combine(output);
    const Storage* c = output.c.at<Storage>(first.m, first.n, batch);
    Storage* d = output.d.at<Storage>(first.m, first.n, batch);
    for_each_sum(output, first, sums, [&](Position place, Sum sum) {
      d[place.n * output.d.ld + place.m] = Result::narrow(
          combine.reads_c() ? combine(sum, Result::widen(c[place.n * output.c.ld + place.m]))
                            : combine(sum));
    });
  }
};

}  // namespace tilewright::simt
