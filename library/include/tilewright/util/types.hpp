/** @file
 * What the element types hold.
 */
#pragma once

#include <cfloat>
#include <cstdint>

#include "tilewright/tilewright.h"

namespace tilewright::util {

/** The bits that an element takes in memory, as tw_type_bits() gives them; 0 if it is no type. */
constexpr int bits_of(tw_type type) {
  switch (type) {
    case TW_CF64: return 128;
    case TW_F64:
    case TW_CF32: return 64;
    case TW_F32:
    case TW_TF32:
    case TW_S32: return 32;
    case TW_F16:
    case TW_BF16: return 16;
    case TW_E4M3:
    case TW_E5M2:
    case TW_S8:
    case TW_U8: return 8;
    case TW_S4:
    case TW_U4: return 4;
    case TW_B1: return 1;
    default: return 0;
  }
}

/** The elements that share a byte: 8 of b1, 2 of s4 and u4, or else 1. */
constexpr int elements_per_byte(tw_type type) {
  return type == TW_B1 ? 8 : type == TW_S4 || type == TW_U4 ? 2 : 1;
}

/** Whether it is cf32 or cf64. */
constexpr bool is_complex(tw_type type) { return type == TW_CF32 || type == TW_CF64; }

/** Whether it is an integer of any width, or a bit. */
constexpr bool is_integer(tw_type type) { return type >= TW_S32 && type <= TW_B1; }

/** Whether it is e4m3 or e5m2. */
constexpr bool is_fp8(tw_type type) { return type == TW_E4M3 || type == TW_E5M2; }

/** The type of a complex element's two parts; any other type itself. */
constexpr tw_type part_of(tw_type type) {
  return type == TW_CF32 ? TW_F32 : type == TW_CF64 ? TW_F64 : type;
}

/** How finely a type holds numbers. */
struct Precision {
  double roundoff; /**< The largest relative error of rounding to the nearest; 0 for integers. */
  double tiny;     /**< The smallest subnormal; 0 for integers. */
};

/** The precision of a type, or of its parts. That of tf32 is what it is multiplied with. */
constexpr Precision precision_of(tw_type type) {
  switch (part_of(type)) {
    case TW_F64: return {0x1p-53, 0x1p-1074};
    case TW_F32: return {0x1p-24, 0x1p-149};
    case TW_TF32: return {0x1p-11, 0x1p-136};
    case TW_F16: return {0x1p-11, 0x1p-24};
    case TW_BF16: return {0x1p-8, 0x1p-133};
    case TW_E4M3: return {0x1p-4, 0x1p-9};
    case TW_E5M2: return {0x1p-3, 0x1p-16};
    default: return {0, 0};
  }
}

/** The finite values of a type. */
struct Range {
  double least; /**< The lowest. */
  double most;  /**< The highest. */
};

/** The range of a type, or of its parts. */
constexpr Range range_of(tw_type type) {
  switch (part_of(type)) {
    case TW_F32:
    case TW_TF32: return {-FLT_MAX, FLT_MAX};
    case TW_F16: return {-65504, 65504};
    case TW_BF16: return {-0x1.fep127, 0x1.fep127};
    case TW_E4M3: return {-448, 448};
    case TW_E5M2: return {-57344, 57344};
    case TW_S32: return {INT32_MIN, INT32_MAX};
    case TW_S8: return {-128, 127};
    case TW_U8: return {0, 255};
    case TW_S4: return {-8, 7};
    case TW_U4: return {0, 15};
    case TW_B1: return {0, 1};
    default: return {-DBL_MAX, DBL_MAX};
  }
}

/** What an element, or a part of one, holds once `value` is stored in it.
 *
 * It is rounded once, to the nearest and to even. Integers and e4m3, which have no infinity,
 * saturate; an integer takes NaN as 0. tf32 keeps all the bits of f32 until it is multiplied.
 */
double rounded(tw_type type, double value);

/** The type in which products of `input` are summed, unless a call names another. */
constexpr tw_type default_accumulator(tw_type input) {
  if (is_integer(input)) return TW_S32;
  return input == TW_F64 || is_complex(input) ? input : TW_F32;
}

/** The type of C and D, unless a call names another. */
constexpr tw_type default_output(tw_type input) {
  if (is_integer(input)) return TW_S32;
  return is_fp8(input) ? TW_BF16 : input == TW_TF32 ? TW_F32 : input;
}

/** `args.accumulator`, with its default worked out. */
constexpr tw_type accumulator_of(const tw_gemm_args& args) {
  return args.accumulator != TW_TYPE_DEFAULT ? args.accumulator : default_accumulator(args.a.type);
}

}  // namespace tilewright::util
