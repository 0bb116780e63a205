// Facts about element types.
#pragma once

#include <array>

#include "tilewright/tilewright.h"

namespace tilewright {

// In the order of tw_type.
inline constexpr auto kTypes = std::to_array<tw_type_info>({
    {},
    {sizeof(tw_type_info), "f64", 64, TW_FLOAT, 11, 52, 1, TW_F64, TW_F64, TW_F64},
    {sizeof(tw_type_info), "f32", 32, TW_FLOAT, 8, 23, 1, TW_F32, TW_F32, TW_F32},
    {sizeof(tw_type_info), "tf32", 32, TW_FLOAT, 8, 10, 1, TW_F32, TW_F32, TW_TYPE_DEFAULT},
    {sizeof(tw_type_info), "f16", 16, TW_FLOAT, 5, 10, 1, TW_F32, TW_F16, TW_F32},
    {sizeof(tw_type_info), "bf16", 16, TW_FLOAT, 8, 7, 1, TW_F32, TW_BF16, TW_F32},
    {sizeof(tw_type_info), "e4m3", 8, TW_FLOAT, 4, 3, 0, TW_F32, TW_BF16, TW_F32},
    {sizeof(tw_type_info), "e5m2", 8, TW_FLOAT, 5, 2, 1, TW_F32, TW_BF16, TW_F32},
    {sizeof(tw_type_info), "s32", 32, TW_SIGNED, 0, 0, 0, TW_S32, TW_S32, TW_S32},
    {sizeof(tw_type_info), "s8", 8, TW_SIGNED, 0, 0, 0, TW_S32, TW_S32, TW_F32},
    {sizeof(tw_type_info), "u8", 8, TW_UNSIGNED, 0, 0, 0, TW_S32, TW_S32, TW_F32},
    {sizeof(tw_type_info), "s4", 4, TW_SIGNED, 0, 0, 0, TW_S32, TW_S32, TW_TYPE_DEFAULT},
    {sizeof(tw_type_info), "u4", 4, TW_UNSIGNED, 0, 0, 0, TW_S32, TW_S32, TW_TYPE_DEFAULT},
    {sizeof(tw_type_info), "b1", 1, TW_UNSIGNED, 0, 0, 0, TW_S32, TW_S32, TW_TYPE_DEFAULT},
    {sizeof(tw_type_info), "cf32", 64, TW_COMPLEX, 8, 23, 1, TW_CF32, TW_CF32, TW_CF32},
    {sizeof(tw_type_info), "cf64", 128, TW_COMPLEX, 11, 52, 1, TW_CF64, TW_CF64, TW_CF64},
});

constexpr const tw_type_info& facts_of(tw_type type) {
  return kTypes[type >= 0 && type < std::ssize(kTypes) ? type : TW_TYPE_DEFAULT];
}

constexpr bool is_complex(tw_type type) { return type == TW_CF32 || type == TW_CF64; }

// Of one of the partial sums of a split k. Those of f16 are kept as f32.
constexpr int sum_bytes(tw_type accumulator) {
  return facts_of(facts_of(accumulator).scalar).bits / 8;
}

}  // namespace tilewright
