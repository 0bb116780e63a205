// Stands in for kernels/epilogue/functions.cuh, whose instructions only a GPU has.
#pragma once

#include <cmath>

namespace tilewright::formulas {

inline float add(float a, float b) { return a + b; }
inline float subtract(float a, float b) { return a - b; }
inline float multiply(float a, float b) { return a * b; }
inline float divide(float a, float b) { return a / b; }
inline float select(bool condition, float yes, float no) { return condition ? yes : no; }

template <int kExponent>
float power(float x) {
  return static_cast<float>(std::pow(x, kExponent));
}

using std::abs, std::erf, std::exp, std::log, std::sqrt, std::tanh;

inline float min(float a, float b) { return std::fmin(a, b); }
inline float max(float a, float b) { return std::fmax(a, b); }
inline float clamp(float x, float low, float high) { return min(max(x, low), high); }
inline float relu(float x) { return max(x, 0); }
inline float sigmoid(float x) { return 1 / (1 + exp(-x)); }
inline float silu(float x) { return x * sigmoid(x); }
inline float gelu(float x) { return x / 2 * std::erfc(-x / sqrt(2.0F)); }

inline float gelu_tanh(float x) { return x * sigmoid(1.59576912F * (x + 0.044715F * x * x * x)); }

}  // namespace tilewright::formulas
