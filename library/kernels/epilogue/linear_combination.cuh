// Alpha and beta, for every family.
#pragma once

#include "kernels/arguments.hpp"
#include "kernels/elements.cuh"

namespace tilewright {

template <tw_type kAccumulator, tw_type kOutput>
class LinearCombination {
 public:
  using Accumulator = AccumulatorOf<kAccumulator>;
  using Result = Element<kOutput>;
  using Storage = typename Result::Storage;
  using Wide = typename Result::Wide;

  // The previous kernel may write the scalars, so await it first.
  __device__ explicit LinearCombination(const Output& output)
      : alpha_(value_of(output.alpha, output.alpha_on_device)),
        beta_(value_of(output.beta, output.beta_on_device)) {}

  // Known before the scalars are read. If it holds, C exists, but may hold NaN.
  static __device__ bool may_read_c(const Output& output) {
    return static_cast<Wide>(output.beta) != 0;
  }

  [[nodiscard]] __device__ bool reads_c() const { return beta_ != 0; }

  // If not, the accumulators count as 0, even where they are NaN.
  [[nodiscard]] __device__ bool multiplies() const { return alpha_ != 0; }

  __device__ Wide operator()(Accumulator acc) const {
    return multiply(alpha_, static_cast<Wide>(acc));
  }

  [[nodiscard]] __device__ Wide plus_c(Wide x, Wide c) const { return multiply_add(beta_, c, x); }

  // An element of D. `c` is read only if beta calls for it.
  __device__ Storage result(Accumulator acc, const Storage* c) const {
    const Wide x = (*this)(multiplies() ? acc : Accumulator{});
    return Result::narrow(reads_c() ? plus_c(x, Result::widen(*c)) : x);
  }

 private:
  static __device__ Wide value_of(const Scalar& on_host, const void* on_device) {
    return on_device ? *static_cast<const Wide*>(on_device) : static_cast<Wide>(on_host);
  }

  // Only negative zero leaves every number that is added to it as it was.
  static __device__ Wide multiply(Wide a, Wide b) { return multiply_add(a, b, -Wide{}); }

  Wide alpha_;
  Wide beta_;
};

}  // namespace tilewright
