// What a manifest's formula is made of, in f32. docs/manifest.md gives the accuracy of each.
// None may call a subroutine, as IEEE division and square roots do: ptxas would serialise wgmma.
#pragma once

#include "kernels/epilogue/activations.cuh"

namespace tilewright::formulas {

// These are never contracted into a multiply-add, so the bits do not depend on the kernel.
__device__ inline float add(float a, float b) { return __fadd_rn(a, b); }
__device__ inline float subtract(float a, float b) { return __fsub_rn(a, b); }
__device__ inline float multiply(float a, float b) { return __fmul_rn(a, b); }

__device__ inline float divide(float a, float b) {
  asm("div.full.f32 %0, %0, %1;" : "+f"(a) : "f"(b));
  return a;
}

template <int kExponent>
__device__ float power(float x) {
  if constexpr (kExponent < 0) {
    return divide(1, power<-kExponent>(x));
  } else if constexpr (kExponent == 1) {
    return x;
  } else {
    return multiply(power<kExponent - 1>(x), x);
  }
}

// Both values are computed, because a branch for each element would cost more.
__device__ inline float select(bool condition, float yes, float no) { return condition ? yes : no; }

__device__ inline float abs(float x) { return fabsf(x); }
__device__ inline float min(float a, float b) { return epilogue::smaller(a, b); }
__device__ inline float max(float a, float b) { return epilogue::larger(a, b); }
__device__ inline float exp(float x) { return expf(x); }
__device__ inline float log(float x) { return logf(x); }
__device__ inline float tanh(float x) { return tanhf(x); }
__device__ inline float erf(float x) { return erff(x); }

__device__ inline float sqrt(float x) {
  asm("sqrt.approx.f32 %0, %0;" : "+f"(x));
  return x;
}

// The one inside silu is faster, but loses bits of its small results.
__device__ inline float sigmoid(float x) { return divide(1, add(1, exp(-x))); }

// NOLINTBEGIN(misc-unused-using-decls): emitted formulas use them.
using epilogue::clamp;
using epilogue::gelu;
using epilogue::gelu_tanh;
using epilogue::relu;
using epilogue::silu;
// NOLINTEND(misc-unused-using-decls)

}  // namespace tilewright::formulas
