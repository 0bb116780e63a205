#include "tilewright/util/compare.hpp"
#include "util/compare/comparison.cuh"
#include "util/cuda/findings.hpp"
#include "util/cuda/grid.cuh"
#include "util/matrix/checks.hpp"
#include "util/matrix/elements.hpp"

namespace tilewright::util {
namespace {

__device__ Comparison block_comparisons[kMostBlocks];
__device__ unsigned found_non_finite;

__global__ void __launch_bounds__(kThreads)
    compare_elements(MatrixView got, MatrixView expected, int64_t count, Closeness closeness) {
  Comparison found{};
  for (int64_t item = first_item(); item < count; item += item_stride()) {
    const Place at = place_of(got.layout, item);
    join(found, compare_element(load(got, at), load(expected, at), closeness, at));
  }
  report(block_comparisons[blockIdx.x], found);
}

__global__ void find_non_finite(MatrixView matrix, int64_t count) {
  for (int64_t item = first_item(); item < count; item += item_stride()) {
    const Value value = load(matrix, place_of(matrix.layout, item));
    if (!std::isfinite(value.real) || !std::isfinite(value.imag)) {
      atomicOr(&found_non_finite, 1U);
      return;
    }
  }
}

}  // namespace

Comparison compare(const MatrixView& got, const MatrixView& expected, const Closeness& closeness,
                   tw_stream stream) {
  require_valid(closeness);
  require_same_shape(got.layout, expected.layout);
  // bytes() also refuses unknown types and negative strides.
  if (got.layout.bytes() == 0 || expected.layout.bytes() == 0) return {};
  const int64_t count = element_count(got.layout);
  const unsigned blocks = blocks_for(count);
  const auto launch = [&] {
    compare_elements<<<blocks, kThreads, 0, stream>>>(got, expected, count, closeness);
  };
  Comparison whole{};
  for (const Comparison& part : gather("compare", block_comparisons, blocks, stream, launch))
    join(whole, part);
  return whole;
}

bool is_finite(const MatrixView& matrix, tw_stream stream) {
  if (matrix.layout.bytes() == 0) return true;
  const int64_t count = element_count(matrix.layout);
  const auto launch = [&] {
    find_non_finite<<<blocks_for(count), kThreads, 0, stream>>>(matrix, count);
  };
  return gather("is_finite", &found_non_finite, 1, stream, launch).front() == 0;
}

}  // namespace tilewright::util
