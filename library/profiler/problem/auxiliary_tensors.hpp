// The shapes of a problem's scales, biases and named inputs.
#pragma once

#include <string>
#include <vector>

#include "problem/problem.hpp"
#include "tilewright/util/matrix.hpp"

namespace tilewright::profiler {

struct AuxiliaryTensor {
  enum class Use { kOperandScale, kResultScale, kBias, kFormulaInput };

  Use use;
  const char* name;
  const tw_role* role;  // Null for a formula's input, and for the gate's own scale and bias.
  tw_values values;     // As a call describes them, but for `data` and `batch_stride`.
  util::Layout layout;  // With a batch for each product or group that has values of its own.
};

// Those that lie in device memory. A formula that the library lacks has none.
std::vector<AuxiliaryTensor> auxiliary_tensors(const Problem& problem);

}  // namespace tilewright::profiler
