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

// Minus infinity times 0 would be NaN.
__device__ inline float above_minus_infinity(float x) { return larger(x, -1e30F); }

__device__ inline float silu(float x) { return __fmul_rn(above_minus_infinity(x), sigmoid(x)); }

// It is relu(x) - |x| * p, where p is the normal distribution's tail beyond |x|. The polynomial is
// a weighted minimax fit of log2(p), and leaves p within 2^-21. erff() would take twice as long.
__device__ inline float gelu(float x) {
  constexpr float kEndOfTail = 13;  // There p underflows.
  constexpr float kTerms[] = {7.38856615e-3F, -5.25472127e-2F, -0.459262818F, -1.15109003F, -1};
  const float distance = fminf(fabsf(x), kEndOfTail);
  float logarithm = -5.18600689e-4F;
#pragma unroll
  for (const float term : kTerms) logarithm = fmaf(logarithm, distance, term);
  return fmaf(-distance, two_to_the(logarithm), relu(x));
}

// `kIsShort` says that the result will be rounded to 16 bits or fewer.
template <bool kIsShort = false>
__device__ float gelu_tanh(float x) {
  constexpr float kRoot = 0.797884561F;  // Of 2 / pi.
  float angle = __fmul_rn(x, fmaf(__fmul_rn(x, x), 0.044715F * kRoot, kRoot));
#ifdef __CUDA_ARCH_FEAT_SM90_ALL
  // PTX promises only 2^-11, so this is kept to the GPU on which a test tries every input.
  if (kIsShort) {
    asm("tanh.approx.f32 %0, %0;" : "+f"(angle));
    const float half = __fmul_rn(0.5F, above_minus_infinity(x));
    return fmaf(half, angle, half);
  }
#endif
  return __fmul_rn(above_minus_infinity(x), sigmoid(2 * angle));
}

}  // namespace tilewright::epilogue
