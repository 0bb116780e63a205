// Takes a fragment through one copy of some long code, a vector at a time. An SM needs about five
// cycles to fetch an instruction that it has not cached, so unrolling such code would be slower.
#pragma once

#include "kernels/arch/compiler_hints.cuh"

namespace tilewright::epilogue {

// For each vector that is used, calls `before(x[first + i], i)` for its elements, `work(first)`,
// and then `after(x[first + i], i)`. Only the code of `work` is shared among the vectors.
template <int kLength, class Fragment, class Before, class Work, class After>
__device__ __forceinline__ void for_each_vector(const Fragment& fragment,
                                                float (&x)[Fragment::kSize], Before before,
                                                Work work, After after) {
  constexpr int kVectors = Fragment::kSize / kLength;
#pragma unroll 1
  for (int vector = 0; vector < kVectors; ++vector) {
    if (!fragment.uses(vector * kLength)) continue;
    const auto for_each = [&](auto visit) {
      with_constant<kVectors>(vector, [&](auto constant) {
#pragma unroll
        for (int i = 0; i < kLength; ++i) {
          float& one = x[constant * kLength + i];
          if constexpr (kVectors > 1) pin(one);  // Otherwise the work of all vectors is hoisted.
          visit(one, i);
        }
      });
    };
    for_each(before);
    work(vector * kLength);
    if constexpr (!std::is_null_pointer_v<After>) for_each(after);
  }
}

}  // namespace tilewright::epilogue
