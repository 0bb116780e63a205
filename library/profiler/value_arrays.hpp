// The shapes of a problem's scales, biases and named inputs.
#pragma once

#include <string>
#include <vector>

#include "problem.hpp"
#include "tilewright/util/matrix.hpp"

namespace tilewright::profiler {

struct ValueArray {
  enum class Role { kScaleOfA, kScaleOfB, kScaleOfD, kScaleOfGate, kBias, kBiasOfGate, kInput };

  Role role;
  const char* name;
  tw_values values;     // As a call describes them, but for `data` and `batch_stride`.
  util::Layout layout;  // With a batch for each product or group that has values of its own.
};

// Those that lie in device memory. A formula that the library lacks has none.
std::vector<ValueArray> value_arrays(const Problem& problem);

}  // namespace tilewright::profiler
