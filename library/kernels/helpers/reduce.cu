#include "kernels/helpers/reduce.cuh"

namespace tilewright::helpers {
namespace {

template <tw_type kAccumulator, tw_type kOutput>
__device__ void store(const ReduceParams& params, epilogue::Place first,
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
  for_each_run<SumOf<kAccumulator>, 1>(params, [&](epilogue::Place first, const auto& runs) {
    if (params.groups.ends &&
        params.groups.group_of(static_cast<int>(first.column)) == params.groups.count) {
      return;
    }
    ((params.d_type == kOutputs ? store<kAccumulator, kOutputs>(params, first, runs[0]) : void()),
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
    case TW_S32: return instance<TW_S32, TW_S32, TW_S8, TW_U8, TW_F32, TW_F16, TW_BF16>();
    default: return instance<TW_F32, TW_F32, TW_F16, TW_BF16, TW_E4M3, TW_E5M2>();
  }
}

const void* clear_kernel() { return reinterpret_cast<const void*>(tilewright_clear); }

}  // namespace tilewright::helpers
