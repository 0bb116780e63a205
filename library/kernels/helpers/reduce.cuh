// Adds the slices of a parallel split, and runs the epilogue.
#pragma once

#include "kernels/dependent_launch.cuh"
#include "kernels/epilogue/column_piece.cuh"
#include "kernels/epilogue/linear_combination.cuh"
#include "kernels/helpers/grid_loop.cuh"
#include "kernels/helpers/reduce.hpp"

namespace tilewright::helpers {

template <class Sum>
struct alignas(16) Run {
  Sum values[kReduceRows];
};

// Loads are started in groups, because one at a time would each wait for the cache.
template <class Sum>
__device__ Run<Sum> add_slices(const Sum* first, int64_t stride, int slices) {
  constexpr int kGroup = 32 / sizeof(Sum);
  Run<Sum> total{};
#pragma unroll 1
  for (int start = 0; start < slices; start += kGroup) {
    Run<Sum> runs[kGroup] = {};
#pragma unroll
    for (int i = 0; i < kGroup; ++i, first += stride) {
      if (start + i < slices) runs[i] = *reinterpret_cast<const Run<Sum>*>(first);
    }
#pragma unroll
    for (const Run<Sum>& run : runs) {
#pragma unroll
      for (int i = 0; i < kReduceRows; ++i) total.values[i] += run.values[i];
    }
  }
  return total;
}

// That of the lane whose number differs in this bit.
template <class Real>
__device__ Real of_lane(Real value, int bit) {
  return __shfl_xor_sync(~0U, value, bit);
}

template <class Real>
__device__ Complex<Real> of_lane(Complex<Real> value, int bit) {
  return {of_lane(value.real, bit), of_lane(value.imag, bit)};
}

// Calls `finish(place, runs)` with the whole sums of each of the products that make a run of D.
template <class Sum, int kProducts, class Finish>
__device__ void for_each_run(const ReduceParams& params, Finish finish) {
  const int team = 1 << params.team_bits;
  const int runs_in_warp = 32 >> params.team_bits;
  const int member = static_cast<int>(threadIdx.x % 32) >> (5 - params.team_bits);
  for_each_in_grid(params.threads(), [&](int64_t thread) {
    const int64_t index = thread / 32 * runs_in_warp + (thread & (runs_in_warp - 1));
    const bool exists = index < params.runs();
    const int64_t line = index / params.runs_in_column();
    const int64_t row = (index - line * params.runs_in_column()) * kReduceRows;
    const int64_t batch = params.batches == 1 ? 0 : line / params.n;
    const int64_t column = line - batch * params.n;
    await_previous_kernel();  // After the divisions, which are much of a small sum's time.
    admit_next_kernel();
    Run<Sum> totals[kProducts];
#pragma unroll
    for (int product = 0; product < kProducts; ++product) {
      const int64_t stacked_row = row + product * (params.partials.ld / 2);
      totals[product] =
          add_slices(params.partials.at<Sum>(stacked_row, column, batch * params.slices + member),
                     params.partials.batch_stride * team,
                     exists ? (params.slices - member + team - 1) >> params.team_bits : 0);
#pragma unroll 1
      for (int apart = runs_in_warp; apart < 32; apart *= 2) {
#pragma unroll
        for (Sum& value : totals[product].values) value += of_lane(value, apart);
      }
    }
    if (exists && member == 0) finish(epilogue::Place{row, column, batch}, totals);
  });
}

// The body of the kernel that the generator emits for each epilogue and its types.
template <class Epilogue, tw_type kAccumulator, tw_type kOutput>
__device__ void reduce_with(const EpilogueReduceParams& params) {
  using Combination = LinearCombination<kAccumulator, kOutput>;
  using Storage = typename Combination::Storage;
  using Sum = typename Combination::Sum;
  Epilogue epilogue(params.epilogue_args);
  for_each_run<Sum, Epilogue::kProducts>(params, [&](epilogue::Place first, const auto& runs) {
    if (params.groups.ends) {
      first.batch = params.groups.group_of(static_cast<int>(first.column));
      if (first.batch == params.groups.count) return;
    }
    const Combination combination(params.output);
    Storage* d = params.output.d.at<Storage>(first.row, first.column, first.batch);
    epilogue::ColumnPiece<Epilogue, Combination, kReduceRows>(
        params.epilogue_args, combination, first,
        static_cast<int>(lesser<int64_t>(params.m - first.row, kReduceRows)),
        params.output.c.at<Storage>(first.row, first.column, first.batch))
        .finish(
            epilogue, [&](int product, int i) { return runs[product].values[i]; },
            [&](int i, Storage result) { d[i] = result; });
  });
  epilogue.finish();
}

}  // namespace tilewright::helpers
