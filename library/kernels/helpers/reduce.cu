#include "kernels/helpers/reduce.cuh"
#include "result_types.hpp"

namespace tilewright::helpers {
namespace {

template <tw_type kAccumulator, tw_type kOutput>
__device__ void store(const ReduceParams& params, epilogue::Place first,
                      const Rows<AccumulatorOf<kAccumulator>>& rows) {
  using Storage = typename Element<kOutput>::Storage;
  const LinearCombination<kAccumulator, kOutput> combine(params.output);
  const Storage* c = params.output.c.at<Storage>(first.row, first.column, first.batch);
  Storage* d = params.output.d.at<Storage>(first.row, first.column, first.batch);
#pragma unroll
  for (int i = 0; i < kReduceRows; ++i) {
    if (first.row + i >= params.m) break;
    d[i] = combine.result(rows.values[i], c + i);
  }
}

// D's type is an argument, because every library holds all these kernels and should stay small.
template <tw_type kAccumulator, tw_type... kOutputs>
__global__ void __launch_bounds__(kReduceThreads) tilewright_reduce(const ReduceParams params) {
  for_each_vector<AccumulatorOf<kAccumulator>, 1>(params, [&](epilogue::Place first,
                                                              const auto& totals) {
    if (params.groups.ends &&
        params.groups.group_of(static_cast<int>(first.column)) == params.groups.count) {
      return;
    }
    ((params.d_type == kOutputs ? store<kAccumulator, kOutputs>(params, first, totals[0]) : void()),
     ...);
  });
}

__global__ void __launch_bounds__(kClearThreads) tilewright_clear(const ClearParams params) {
  await_previous_kernel();
  release_next_kernel();
  for_each_in_grid(params.count, [&](int64_t index) { params.words[index] = 0; });
}

template <class Unit>
__device__ void clear_columns_from(int first, const ClearUngroupedParams& params) {
  const int64_t units = params.column_bytes / int64_t{sizeof(Unit)};
  for_each_in_grid((params.tokens - first) * units, [&](int64_t index) {
    reinterpret_cast<Unit*>(params.d.at<char>(0, first + index / units, 0))[index % units] = {};
  });
}

__global__ void __launch_bounds__(kClearThreads)
    tilewright_clear_ungrouped(const ClearUngroupedParams params) {
  await_previous_kernel();
  release_next_kernel();
  int last_end = 0;  // The greatest, because ends may decrease.
  for (auto group = static_cast<int>(threadIdx.x % 32); group < params.groups.count; group += 32) {
    last_end = max(last_end, params.groups.end_of(group, params.tokens));
  }
  for (int bit = 1; bit < 32; bit *= 2) last_end = max(last_end, of_lane(last_end, bit));
  if (params.in_vectors) {
    clear_columns_from<uint4>(last_end, params);
  } else {
    clear_columns_from<char>(last_end, params);
  }
}

template <tw_type kAccumulator, tw_type... kOutputs>
const void* instance(TypeList<kOutputs...>) {
  return reinterpret_cast<const void*>(tilewright_reduce<kAccumulator, kOutputs...>);
}

}  // namespace

const void* reduce_kernel(tw_type accumulator) {
  switch (accumulator) {
    case TW_F64: return instance<TW_F64>(ResultsOfF64{});
    case TW_CF32: return instance<TW_CF32>(ResultsOfCf32{});
    case TW_CF64: return instance<TW_CF64>(ResultsOfCf64{});
    case TW_S32: return instance<TW_S32>(ResultsOfS32{});
    default: return instance<TW_F32>(ResultsOfF32{});
  }
}

const void* clear_kernel() { return reinterpret_cast<const void*>(tilewright_clear); }

const void* clear_ungrouped_kernel() {
  return reinterpret_cast<const void*>(tilewright_clear_ungrouped);
}

}  // namespace tilewright::helpers
