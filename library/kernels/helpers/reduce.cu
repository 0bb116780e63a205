#include "kernels/dependent_launch.cuh"
#include "kernels/elements.cuh"
#include "kernels/helpers/grid_loop.cuh"
#include "kernels/helpers/reduce.hpp"
#include "kernels/linear_combination.cuh"

namespace tilewright::helpers {
namespace {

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

struct Place {
  int64_t row;
  int64_t column;
  int64_t batch;
};

template <tw_type kAccumulator, tw_type kOutput>
__device__ void store(const ReduceParams& params, Place first,
                      const Run<SumOf<kAccumulator>>& run) {
  using Storage = typename Element<kOutput>::Storage;
  const LinearCombination<kAccumulator, kOutput> combine(params.output);
  const Storage* c = params.output.c.at<Storage>(first.row, first.column, first.batch);
  Storage* d = params.output.d.at<Storage>(first.row, first.column, first.batch);
#pragma unroll
  for (int i = 0; i < kReduceRows; ++i) {
    if (first.row + i >= params.m) break;
    d[i] = combine.result(run.values[i], c + i);
  }
}

// One kernel serves all the outputs of its sums, because every library holds all of these.
template <tw_type kAccumulator, tw_type... kOutputs>
__global__ void __launch_bounds__(kReduceThreads) tilewright_reduce(const ReduceParams params) {
  using Sum = SumOf<kAccumulator>;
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
    Run<Sum> total =
        add_slices(params.partials.at<Sum>(row, column, batch * params.slices + member),
                   params.partials.batch_stride * team,
                   exists ? (params.slices - member + team - 1) >> params.team_bits : 0);
#pragma unroll 1
    for (int apart = runs_in_warp; apart < 32; apart *= 2) {
#pragma unroll
      for (Sum& value : total.values) value += of_lane(value, apart);
    }
    if (!exists || member != 0) return;
    const Place first{row, column, batch};
    ((params.d_type == kOutputs ? store<kAccumulator, kOutputs>(params, first, total) : void()),
     ...);
  });
}

__global__ void __launch_bounds__(kClearThreads) tilewright_clear(const ClearParams params) {
  await_previous_kernel();
  admit_next_kernel();
  for_each_in_grid(params.count, [&](int64_t index) { params.words[index] = 0; });
}

template <tw_type... kTypes>
const void* instance() {
  return reinterpret_cast<const void*>(tilewright_reduce<kTypes...>);
}

}  // namespace

const void* reduce_kernel(tw_type accumulator) {
  switch (accumulator) {
    case TW_F64: return instance<TW_F64, TW_F64>();
    case TW_CF32: return instance<TW_CF32, TW_CF32>();
    case TW_CF64: return instance<TW_CF64, TW_CF64>();
    case TW_S32: return instance<TW_S32, TW_S32, TW_S8, TW_U8>();
    default: return instance<TW_F32, TW_F32, TW_F16, TW_BF16>();
  }
}

const void* clear_kernel() { return reinterpret_cast<const void*>(tilewright_clear); }

}  // namespace tilewright::helpers
