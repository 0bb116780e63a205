// Operand transforms that round f32 to tf32 in registers. The tensor cores alone would truncate.
#pragma once

#include <cstdint>
#include <type_traits>

#include "tilewright/tilewright.h"

namespace tilewright {

struct NoTransform {
  template <class Word>
  static __device__ Word apply(Word word) {
    return word;
  }
};

// To nearest, with ties away from zero, which is all that GPUs before sm_90 can do.
struct RoundTiesAway {
  static __device__ uint32_t apply(uint32_t bits) {
    // Adding -0 only quiets a NaN, which would become Inf if tf32 dropped all of its set bits.
    asm("{ .reg .f32 quiet; add.rn.f32 quiet, %1, 0f80000000; cvt.rna.tf32.f32 %0, quiet; }"
        : "=r"(bits)
        : "f"(__uint_as_float(bits)));
    return bits;
  }
};

// As TMA rounds, so that a Hopper kernel's results do not depend on its loader.
struct RoundTiesToEven {
  static __device__ uint32_t apply(uint32_t bits) {
    asm("cvt.rn.tf32.f32 %0, %1;" : "=r"(bits) : "f"(__uint_as_float(bits)));
    return bits;
  }
};

#if __CUDA_ARCH__ >= 900
using CheapestRounding = RoundTiesToEven;
#else
using CheapestRounding = RoundTiesAway;
#endif

template <tw_type kType, class Rounding>
using RoundingOf = std::conditional_t<kType == TW_TF32, Rounding, NoTransform>;

}  // namespace tilewright
