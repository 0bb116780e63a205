// Applies an epilogue from a manifest. standard.cuh says what a piece is.
#pragma once

#include "kernels/epilogue/arguments.hpp"
#include "kernels/epilogue/runs.cuh"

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

  template <class Piece>
  __device__ __forceinline__ void apply(Piece& piece, float (&products)[1][Piece::kSize]) const {
    auto& x = products[0];
    piece.add_c(x);
    constexpr int kRun = Piece::kLongRun;  // Each run waits for its matrices.
    float run[kRun];
    const auto evaluate = [&](int first) {
      float values[kInputs + 1][kRun] = {};  // One more, because there may be none.
      gather(piece, first, values);
#pragma unroll
      for (int i = 0; i < kRun; ++i) {
        float inputs[kInputs + 1];
#pragma unroll
        for (int slot = 0; slot <= kInputs; ++slot) inputs[slot] = values[slot][i];
        run[i] = Definition::evaluate(run[i], inputs);
      }
    };
    promotes<kRun>(
        piece, x, [&](float one, int i) { run[i] = one; }, evaluate,
        [&](float& one, int i) { one = run[i]; });
  }

  __device__ void finish() const {}

 private:
  template <int kSlot = 0, class Piece>
  static __device__ __forceinline__ void gather(Piece& piece, int first,
                                                float (&values)[kInputs + 1][Piece::kLongRun]) {
    if constexpr (kSlot < kInputs) {
      piece.template combine<kSlot>(values[kSlot], [](float, float value) { return value; }, first);
      gather<kSlot + 1>(piece, first, values);
    }
  }
};

}  // namespace tilewright::epilogue
