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

template <tw_type kType>
__global__ void __launch_bounds__(kReduceThreads) tilewright_reduce(const ReduceParams params) {
  using Result = Element<kType>;
  using Storage = typename Result::Storage;
  using Sum = typename Result::Wide;
  const LinearCombination<kType, kType> combine(params.output);
  for_each_in_grid(params.runs(), [&](int64_t index) {
    const int64_t line = index / params.runs_in_column();
    const int64_t row = (index - line * params.runs_in_column()) * kReduceRows;
    const int64_t batch = params.batches == 1 ? 0 : line / params.n;
    const int64_t column = line - batch * params.n;
    await_previous_kernel();  // After the divisions, which are much of a small sum's time.
    admit_next_kernel();
    const Run<Sum> total = add_slices(params.partials.at<Sum>(row, column, batch * params.slices),
                                      params.partials.batch_stride, params.slices);
    const Storage* c = params.output.c.at<Storage>(row, column, batch);
    Storage* d = params.output.d.at<Storage>(row, column, batch);
#pragma unroll
    for (int i = 0; i < kReduceRows; ++i) {
      if (row + i >= params.m) break;
      d[i] = Result::narrow(combine.reads_c() ? combine(total.values[i], Result::widen(c[i]))
                                              : combine(total.values[i]));
    }
  });
}

__global__ void __launch_bounds__(kClearThreads) tilewright_clear(const ClearParams params) {
  await_previous_kernel();
  admit_next_kernel();
  for_each_in_grid(params.count, [&](int64_t index) { params.words[index] = 0; });
}

template <tw_type kType>
const void* instance() {
  return reinterpret_cast<const void*>(tilewright_reduce<kType>);
}

}  // namespace

const void* reduce_kernel(tw_type output, tw_type accumulator) {
  if (accumulator == TW_F64 && output == TW_F64) return instance<TW_F64>();
  if (accumulator == TW_F32 && output == TW_F32) return instance<TW_F32>();
  if (accumulator == TW_F32 && output == TW_F16) return instance<TW_F16>();
  if (accumulator == TW_F32 && output == TW_BF16) return instance<TW_BF16>();
  return nullptr;
}

const void* clear_kernel() { return reinterpret_cast<const void*>(tilewright_clear); }

}  // namespace tilewright::helpers
