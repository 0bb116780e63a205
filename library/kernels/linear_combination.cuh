// The epilogue's arithmetic, for every family.
#pragma once

#include "kernels/arguments.hpp"
#include "kernels/elements.cuh"

namespace tilewright {

template <tw_type kAccumulator, tw_type kOutput>
class LinearCombination {
 public:
  using Sum = SumOf<kAccumulator>;
  using Result = Element<kOutput>;
  using Storage = typename Result::Storage;
  using Wide = typename Result::Wide;

  __device__ explicit LinearCombination(const Output& output)
      : alpha_(static_cast<Wide>(output.alpha)), beta_(static_cast<Wide>(output.beta)) {}

  // If not, C may be null or hold NaN.
  [[nodiscard]] __device__ bool reads_c() const { return beta_ != 0; }

  [[nodiscard]] __device__ bool is_identity() const { return alpha_ == 1 && !reads_c(); }

  __device__ Wide operator()(Sum sum) const { return multiply(alpha_, static_cast<Wide>(sum)); }

  __device__ Wide operator()(Sum sum, Wide c) const { return multiply_add(beta_, c, (*this)(sum)); }

  // An element of D. `c` is read only if beta calls for it.
  __device__ Storage result(Sum sum, const Storage* c) const {
    return Result::narrow(reads_c() ? (*this)(sum, Result::widen(*c)) : (*this)(sum));
  }

 private:
  // Only negative zero leaves every number that is added to it as it was.
  static __device__ Wide multiply(Wide a, Wide b) { return multiply_add(a, b, -Wide{}); }

  Wide alpha_;
  Wide beta_;
};

}  // namespace tilewright
