// The second kernel of parallel split-K: it adds the slices, and runs the epilogue.
#pragma once

#include "kernels/arch/dependent_launch.cuh"
#include "kernels/epilogue/column_fragment.cuh"
#include "kernels/epilogue/linear_combination.cuh"
#include "kernels/helpers/grid_loop.cuh"
#include "kernels/helpers/reduce.hpp"

namespace tilewright::helpers {

template <class Accumulator>
struct alignas(16) Rows {
  Accumulator values[kReduceRows];
};

// Loads are started in groups, because one at a time would each wait for the cache.
template <class Accumulator>
__device__ Rows<Accumulator> add_slices(const Accumulator* first, int64_t stride, int slices) {
  constexpr int kGroup = 32 / sizeof(Accumulator);
  Rows<Accumulator> total{};
#pragma unroll 1
  for (int start = 0; start < slices; start += kGroup) {
    Rows<Accumulator> loaded[kGroup] = {};
#pragma unroll
    for (int i = 0; i < kGroup; ++i, first += stride) {
      if (start + i < slices) loaded[i] = *reinterpret_cast<const Rows<Accumulator>*>(first);
    }
#pragma unroll
    for (const Rows<Accumulator>& rows : loaded) {
#pragma unroll
      for (int i = 0; i < kReduceRows; ++i) total.values[i] += rows.values[i];
    }
  }
  return total;
}

// The value of the lane whose number differs in this bit.
template <class Real>
__device__ Real of_lane(Real value, int bit) {
  return __shfl_xor_sync(~0U, value, bit);
}

template <class Real>
__device__ Complex<Real> of_lane(Complex<Real> value, int bit) {
  return {of_lane(value.real, bit), of_lane(value.imag, bit)};
}

// Calls `finish(place, totals)` for each vector of kReduceRows rows of D, with a total for each
// product.
template <class Accumulator, int kProducts, class Finish>
__device__ void for_each_vector(const ReduceParams& params, Finish finish) {
  const int team = 1 << params.team_bits;
  const int vectors_in_warp = 32 >> params.team_bits;
  const int member = static_cast<int>(threadIdx.x % 32) >> (5 - params.team_bits);
  for_each_in_grid(params.threads(), [&](int64_t thread) {
    const int64_t index = thread / 32 * vectors_in_warp + (thread & (vectors_in_warp - 1));
    const bool exists = index < params.vectors();
    const int64_t line = index / params.vectors_in_column();
    const int64_t row = (index - line * params.vectors_in_column()) * kReduceRows;
    const int64_t batch = params.batches == 1 ? 0 : line / params.n;
    const int64_t column = line - batch * params.n;
    release_next_kernel();    // It may set itself up while the product still runs.
    await_previous_kernel();  // After the divisions, which are much of a small reduction's time.
    Rows<Accumulator> totals[kProducts];
#pragma unroll
    for (int product = 0; product < kProducts; ++product) {
      const int64_t stacked_row = row + product * (params.partials.ld / 2);
      totals[product] = add_slices(
          params.partials.at<Accumulator>(stacked_row, column, batch * params.slices + member),
          params.partials.batch_stride * team,
          exists ? (params.slices - member + team - 1) >> params.team_bits : 0);
#pragma unroll 1
      for (int apart = vectors_in_warp; apart < 32; apart *= 2) {
#pragma unroll
        for (Accumulator& value : totals[product].values) value += of_lane(value, apart);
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
  using Accumulator = typename Combination::Accumulator;
  Epilogue epilogue(params.epilogue_args);
  for_each_vector<Accumulator, Epilogue::kProducts>(
      params, [&](epilogue::Place first, const auto& loaded) {
        if (params.groups.ends) {
          first.batch = params.groups.group_of(static_cast<int>(first.column));
          if (first.batch == params.groups.count) return;
        }
        const Combination combination(params.output);
        Storage* d = params.output.d.at<Storage>(first.row, first.column, first.batch);
        epilogue::ColumnFragment<Epilogue, Combination, kReduceRows>(
            params.epilogue_args, combination, first,
            static_cast<int>(lesser<int64_t>(params.m - first.row, kReduceRows)),
            params.output.c.at<Storage>(first.row, first.column, first.batch))
            .finish(
                epilogue, [&](int product, int i) { return loaded[product].values[i]; },
                [&](int i, Storage result) { d[i] = result; });
      });
  epilogue.finish();
}

}  // namespace tilewright::helpers
