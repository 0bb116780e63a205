// What the host and an epilogue agree on, beyond alpha, beta and C.
#pragma once

#include <cstdint>

#include "tilewright/tilewright.h"

namespace tilewright::epilogue {

inline constexpr tw_epilogue kFused{sizeof(tw_epilogue), "fused", nullptr, nullptr, nullptr, 0};
inline constexpr tw_epilogue kGated{sizeof(tw_epilogue), "gated", nullptr, nullptr, nullptr, 0};

// A value for each element of D. A step is 0 along a side over which the value stays the same.
struct Input {
  const void* data;
  int64_t batch_stride;
  int64_t step_n;
  int step_m;
  tw_type type;  // The default if there is no such input.
  float value;   // Of a scalar that has no `data`.

  [[nodiscard]] constexpr bool exists() const { return type != TW_TYPE_DEFAULT; }
  [[nodiscard]] constexpr bool is_wide() const { return type == TW_F32; }

  [[nodiscard]] constexpr int64_t index(int64_t m, int64_t n, int64_t batch) const {
    return batch * batch_stride + n * step_n + m * step_m;
  }

  constexpr bool operator==(const Input&) const = default;
};

// What a kernel knows of an input when it is compiled. Any of them may also be one value.
enum class Form { kScalar, kAlongM, kAlongN, kVector, kMatrix };

// The inputs of the two standard epilogues. A manifest's own has them in the order of its entry.
enum Slot : uint8_t { kScaleOfA, kScaleOfB, kBias, kScaleOfD, kScaleOfGate, kBiasOfGate };

constexpr int kMostInputs = 8;

struct Arguments {
  bool any;  // If not, a fused kernel need read no further.
  // Whether there is any step there. One jump past them all misses the instruction cache only once.
  bool before_bias;
  bool after_activation;
  tw_activation activation;
  float clamp_low;
  float clamp_high;
  float* amax;
  Input inputs[kMostInputs];

  constexpr bool operator==(const Arguments&) const = default;
};

// What a kernel without an epilogue has in its place. The others are in standard.cuh and
// formula.cuh, and have these members too.
struct None {
  static constexpr const tw_epilogue* kDescription = nullptr;
  static constexpr int kProducts = 1;  // That make one element of D.
};

}  // namespace tilewright::epilogue
