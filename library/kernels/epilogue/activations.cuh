// Activations in f32. All of them keep NaN.
#pragma once

namespace tilewright::epilogue {

// Unlike fmaxf and fminf, these give NaN if either number is.
__device__ inline float larger(float a, float b) {
#if __CUDA_ARCH__ >= 800
  asm("max.NaN.f32 %0, %0, %1;" : "+f"(a) : "f"(b));
  return a;
#else
  return a < b || isnan(b) ? b : a;
#endif
}

__device__ inline float smaller(float a, float b) {
#if __CUDA_ARCH__ >= 800
  asm("min.NaN.f32 %0, %0, %1;" : "+f"(a) : "f"(b));
  return a;
#else
  return b < a || isnan(b) ? b : a;
#endif
}

__device__ inline float relu(float x) { return larger(x, 0); }

__device__ inline float clamp(float x, float low, float high) {
  return smaller(larger(x, low), high);
}

__device__ inline float two_to_the(float x) {
  asm("ex2.approx.ftz.f32 %0, %0;" : "+f"(x));
  return x;
}

__device__ inline float sigmoid(float x) {
  constexpr float kLog2E = 1.44269504F;
  float result = 1 + two_to_the(-kLog2E * x);
  asm("rcp.approx.ftz.f32 %0, %0;" : "+f"(result));
  return result;
}

__device__ inline float silu(float x) {
  constexpr float kLow = -1e30F;  // Minus infinity times 0 would be NaN.
  return __fmul_rn(larger(x, kLow), sigmoid(x));
}

// x * p(x), where p(x) + p(-x) = 1, is relu(x) - |x| * p(-|x|). The terms, highest first, are those
// of a polynomial for log2(2 * p(-|x|)). That takes one special function, where the usual forms
// take two and wait for them. A weighted minimax fit leaves p within 2^-23.
template <class... Terms>
__device__ float times_distribution(float x, float highest, Terms... lower) {
  constexpr float kEndOfTail = 13.5F;  // Both polynomials have come to underflow.
  const float distance = fminf(fabsf(x), kEndOfTail);
  ((highest = fmaf(highest, distance, lower)), ...);
  return fmaf(-distance, two_to_the(fmaf(highest, distance, -1)), relu(x));
}

__device__ inline float gelu(float x) {
  return times_distribution(x, 1.84316468e-5F, -6.51870156e-4F, 7.73286074e-3F, -5.29348291e-2F,
                            -0.459079713F, -1.15111721F);
}

__device__ inline float gelu_tanh(float x) {
  return times_distribution(x, -1.90703577e-5F, 3.49479495e-4F, -1.99499214e-3F, 2.67325179e-3F,
                            5.25763072e-3F, -5.03659546e-2F, -0.459457517F, -1.151088F);
}

}  // namespace tilewright::epilogue
