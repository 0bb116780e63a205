// Facts about element types.
#pragma once

#include <array>

#include "tilewright/tilewright.h"

namespace tilewright {

struct TypeFacts {
  tw_type type;
  const char* name;
  int bits;
  tw_type accumulator = TW_TYPE_DEFAULT;  // These two are the defaults for inputs of this type.
  tw_type output = TW_TYPE_DEFAULT;
  tw_type scalar = TW_TYPE_DEFAULT;  // Of the epilogue's arithmetic, if a result can be of it.
};

// In the order of tw_type.
inline constexpr auto kTypes = std::to_array<TypeFacts>({
    {TW_TYPE_DEFAULT, nullptr, 0},
    {TW_F64, "f64", 64, TW_F64, TW_F64, TW_F64},
    {TW_F32, "f32", 32, TW_F32, TW_F32, TW_F32},
    {TW_TF32, "tf32", 32, TW_F32, TW_F32},
    {TW_F16, "f16", 16, TW_F32, TW_F16, TW_F32},
    {TW_BF16, "bf16", 16, TW_F32, TW_BF16, TW_F32},
    {TW_E4M3, "e4m3", 8, TW_F32, TW_BF16, TW_F32},
    {TW_E5M2, "e5m2", 8, TW_F32, TW_BF16, TW_F32},
    {TW_S32, "s32", 32, TW_S32, TW_S32, TW_S32},
    {TW_S8, "s8", 8, TW_S32, TW_S32, TW_F32},
    {TW_U8, "u8", 8, TW_S32, TW_S32, TW_F32},
    {TW_S4, "s4", 4, TW_S32, TW_S32},
    {TW_U4, "u4", 4, TW_S32, TW_S32},
    {TW_B1, "b1", 1, TW_S32, TW_S32},
    {TW_CF32, "cf32", 64, TW_CF32, TW_CF32, TW_CF32},
    {TW_CF64, "cf64", 128, TW_CF64, TW_CF64, TW_CF64},
});

constexpr const TypeFacts& facts_of(tw_type type) {
  return kTypes[type >= 0 && type < std::ssize(kTypes) ? type : TW_TYPE_DEFAULT];
}

constexpr bool is_complex(tw_type type) { return type == TW_CF32 || type == TW_CF64; }

// Of one of the partial sums of a split k. Those of f16 are kept as f32.
constexpr int sum_bytes(tw_type accumulator) {
  return facts_of(facts_of(accumulator).scalar).bits / 8;
}

}  // namespace tilewright
