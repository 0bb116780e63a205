// Element types and their conversions. No other file of the kernels needs to know a new type.
// CUDA's own 16-bit headers would add a second to each compile.
#pragma once

#include <cstdint>

#include "kernels/complex.hpp"
#include "tilewright/tilewright.h"

namespace tilewright {

// Every element has kBits and a Storage type. One that D can have also has widen(), to the type of
// the epilogue's arithmetic, and narrow(), which rounds back to nearest even. The 16-bit ones can
// also narrow two values at once, with `low` in the low half.
template <tw_type kType>
struct Element;

// The type of the accumulators after the mainloop, and of split-K partials. f16 widens to f32.
template <tw_type kAccumulator>
using AccumulatorOf = typename Element<kAccumulator>::Wide;

template <class T, int kWidth = 8 * sizeof(T)>
struct StoredAs {
  using Storage = T;
  static constexpr int kBits = kWidth;
  static constexpr bool kNeedsPromotion = false;  // Its MMA accumulates with too few bits.
};

template <class T>
struct NativeElement : StoredAs<T> {
  using Wide = T;
  static __device__ T widen(T value) { return value; }
  static __device__ T narrow(T value) { return value; }
};

template <>
struct Element<TW_F64> : NativeElement<double> {};

template <>
struct Element<TW_F32> : NativeElement<float> {};

template <>
struct Element<TW_S32> : NativeElement<int32_t> {};

template <>
struct Element<TW_CF32> : NativeElement<Complex<float>> {};

template <>
struct Element<TW_CF64> : NativeElement<Complex<double>> {};

template <>
struct Element<TW_S4> : StoredAs<uint8_t, 4> {};

template <>
struct Element<TW_U4> : StoredAs<uint8_t, 4> {};

template <>
struct Element<TW_B1> : StoredAs<uint8_t, 1> {};

template <>
struct Element<TW_TF32> : StoredAs<float> {};

// These two saturate, and turn NaN into 0. Their pack(), from sm_75, shifts two more bytes into a
// word. With the rounding before it, it is one instruction, and far faster than two of narrow().
template <>
struct Element<TW_S8> : StoredAs<int8_t> {
  using Wide = float;

  static __device__ float widen(int8_t value) { return value; }

  static __device__ int8_t narrow(float value) {
    int32_t whole;
    asm("cvt.rni.sat.s8.f32 %0, %1;" : "=r"(whole) : "f"(value));
    return static_cast<int8_t>(whole);
  }

  static __device__ uint32_t pack(int32_t low, int32_t high, uint32_t above) {
    uint32_t bits;
    asm("cvt.pack.sat.s8.s32.b32 %0, %1, %2, %3;" : "=r"(bits) : "r"(high), "r"(low), "r"(above));
    return bits;
  }
};

template <>
struct Element<TW_U8> : StoredAs<uint8_t> {
  using Wide = float;

  static __device__ float widen(uint8_t value) { return value; }

  static __device__ uint8_t narrow(float value) {
    uint32_t whole;
    asm("cvt.rni.sat.u8.f32 %0, %1;" : "=r"(whole) : "f"(value));
    return static_cast<uint8_t>(whole);
  }

  static __device__ uint32_t pack(int32_t low, int32_t high, uint32_t above) {
    uint32_t bits;
    asm("cvt.pack.sat.u8.s32.b32 %0, %1, %2, %3;" : "=r"(bits) : "r"(high), "r"(low), "r"(above));
    return bits;
  }
};

template <>
struct Element<TW_F16> : StoredAs<uint16_t> {
  using Wide = float;

  static __device__ float widen(uint16_t bits) {
    float value;
    asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(bits));
    return value;
  }

  static __device__ uint16_t narrow(float value) {
    uint16_t bits;
    asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(value));
    return bits;
  }

  static __device__ uint32_t narrow(float low, float high) {
#if __CUDA_ARCH__ >= 800
    uint32_t bits;
    asm("cvt.rn.f16x2.f32 %0, %1, %2;" : "=r"(bits) : "f"(high), "f"(low));
    return bits;
#else
    return narrow(low) | uint32_t{narrow(high)} << 16;
#endif
  }
};

template <>
struct Element<TW_BF16> : StoredAs<uint16_t> {
  using Wide = float;

  static __device__ float widen(uint16_t bits) { return __uint_as_float(uint32_t{bits} << 16); }

  // In integers, because GPUs before sm_80 have no instruction for it.
  static __device__ uint16_t narrow(float value) {
    const uint32_t bits = __float_as_uint(value);
    const uint32_t rounded = bits + 0x7fff + ((bits >> 16) & 1);
    return isnan(value) ? 0x7fff : rounded >> 16;
  }

  static __device__ uint32_t narrow(float low, float high) {
#if __CUDA_ARCH__ >= 800
    uint32_t bits;
    asm("cvt.rn.bf16x2.f32 %0, %1, %2;" : "=r"(bits) : "f"(high), "f"(low));
    return bits;
#else
    return narrow(low) | uint32_t{narrow(high)} << 16;
#endif
  }
};

// For GPUs before sm_89, which have no instruction for it.
template <int kFractionBits, uint32_t kLargest>
__device__ uint8_t narrow_to_fp8(float value) {
  constexpr int kDropped = 23 - kFractionBits;
  constexpr int kBias = (1 << (6 - kFractionBits)) - 1;
  constexpr uint32_t kLeastNormal = (128 - kBias) << 23;
  const uint32_t bits = __float_as_uint(fabsf(value));
  const uint32_t normal =
      (bits - ((127 - kBias) << 23) + (1 << (kDropped - 1)) - 1 + (bits >> kDropped & 1)) >>
      kDropped;
  const uint32_t subnormal = __float2uint_rn(fabsf(value) * (1 << (kBias - 1 + kFractionBits)));
  const uint32_t magnitude = min(bits < kLeastNormal ? subnormal : normal, kLargest);
  return isnan(value) ? 0x7f : (__float_as_uint(value) >> 24 & 0x80) | magnitude;
}

// These two saturate.
template <>
struct Element<TW_E4M3> : StoredAs<uint8_t> {
  using Wide = float;
  static constexpr bool kNeedsPromotion = true;

  static __device__ float widen(uint8_t bits) {
#if __CUDA_ARCH__ >= 890
    uint32_t pair;
    asm("cvt.rn.f16x2.e4m3x2 %0, %1;" : "=r"(pair) : "h"(uint16_t{bits}));
    return Element<TW_F16>::widen(static_cast<uint16_t>(pair));
#else
    // As an f16 these bits have the same significand, and an exponent that is 8 too small.
    const auto half = static_cast<uint16_t>((bits & 0x80) << 8 | (bits & 0x7f) << 7);
    return (bits & 0x7f) == 0x7f ? NAN : 256 * Element<TW_F16>::widen(half);
#endif
  }

  static __device__ uint8_t narrow(float value) {
#if __CUDA_ARCH__ >= 890
    uint16_t pair;
    asm("cvt.rn.satfinite.e4m3x2.f32 %0, 0f00000000, %1;" : "=h"(pair) : "f"(value));
    return static_cast<uint8_t>(pair);
#else
    return narrow_to_fp8<3, 0x7e>(value);
#endif
  }
};

template <>
struct Element<TW_E5M2> : StoredAs<uint8_t> {
  using Wide = float;
  static constexpr bool kNeedsPromotion = true;

  static __device__ float widen(uint8_t bits) {
    return Element<TW_F16>::widen(static_cast<uint16_t>(bits << 8));
  }

  static __device__ uint8_t narrow(float value) {
#if __CUDA_ARCH__ >= 890
    uint16_t pair;
    asm("cvt.rn.satfinite.e5m2x2.f32 %0, 0f00000000, %1;" : "=h"(pair) : "f"(value));
    return static_cast<uint8_t>(pair);
#else
    return narrow_to_fp8<2, 0x7b>(value);
#endif
  }
};

// a * b + c, in every type of accumulator. Integers wrap.
__device__ inline float multiply_add(float a, float b, float c) { return fmaf(a, b, c); }
__device__ inline double multiply_add(double a, double b, double c) { return fma(a, b, c); }

__device__ inline int32_t multiply_add(int32_t a, int32_t b, int32_t c) {
  return static_cast<int32_t>(static_cast<uint32_t>(a) * b + c);
}

template <class T>
__device__ Complex<T> multiply_add(Complex<T> a, Complex<T> b, Complex<T> c) {
  return {multiply_add(-a.imag, b.imag, multiply_add(a.real, b.real, c.real)),
          multiply_add(a.imag, b.real, multiply_add(a.real, b.imag, c.imag))};
}

}  // namespace tilewright
