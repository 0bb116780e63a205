// The functor of an epilogue that a manifest defines. standard.cuh defines a fragment.
#pragma once

#include "kernels/epilogue/arguments.hpp"
#include "kernels/epilogue/vector_loop.cuh"

namespace tilewright::epilogue {

// The generator emits the Definition: kDescription, and evaluate(acc, inputs).
template <class Definition>
class Formula {
 public:
  static constexpr const tw_epilogue* kDescription = &Definition::kDescription;
  static constexpr int kProducts = 1;
  static constexpr int kInputs = Definition::kDescription.input_count;

  // A row-major call's rows are our columns, so a vector's side is not known yet.
  static constexpr Form form_of(int slot) {
    const tw_span span = Definition::kDescription.inputs[slot].span;
    if (span == TW_PER_TENSOR) return Form::kScalar;
    return span == TW_PER_ELEMENT ? Form::kMatrix : Form::kVector;
  }

  __device__ explicit Formula(const Arguments& /*epilogue_args*/) {}

  template <class Fragment>
  __device__ __forceinline__ void apply(Fragment& fragment,
                                        float (&products)[1][Fragment::kSize]) const {
    auto& x = products[0];
    fragment.add_c(x);
    constexpr int kLength = Fragment::kSubtileSize;  // Long, because each waits for its loads.
    float vector[kLength];
    const auto evaluate = [&](int first) {
      float values[kInputs + 1][kLength] = {};  // One more, because there may be none.
      gather(fragment, first, values);
#pragma unroll
      for (int i = 0; i < kLength; ++i) {
        float inputs[kInputs + 1];
#pragma unroll
        for (int slot = 0; slot <= kInputs; ++slot) inputs[slot] = values[slot][i];
        vector[i] = Definition::evaluate(vector[i], inputs);
      }
    };
    for_each_vector<kLength>(
        fragment, x, [&](float one, int i) { vector[i] = one; }, evaluate,
        [&](float& one, int i) { one = vector[i]; });
  }

  __device__ void finish() const {}

 private:
  template <int kSlot = 0, class Fragment>
  static __device__ __forceinline__ void gather(
      Fragment& fragment, int first, float (&values)[kInputs + 1][Fragment::kSubtileSize]) {
    if constexpr (kSlot < kInputs) {
      fragment.template combine<kSlot>(
          values[kSlot], [](float, float value) { return value; }, first);
      gather<kSlot + 1>(fragment, first, values);
    }
  }
};

}  // namespace tilewright::epilogue
