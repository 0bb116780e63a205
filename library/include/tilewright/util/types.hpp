/** @file
 * What the element types hold.
 */
#pragma once

#include <bit>
#include <cstdint>

#include "tilewright/tilewright.h"
#include "tilewright/util/type_table.hpp"

namespace tilewright::util {

/** @cond */
namespace type_detail {

// `property(info_of(type))`, as a choice among constants, which is cheap in device code too.
template <class Property>
constexpr auto property_of(tw_type type, Property /*property*/) {
  return visit_type(type, [](auto constant) {
    constexpr auto kValue = Property{}(info_of(decltype(constant)::value));
    return kValue;
  });
}

// 2 to this power, which must be from -1022 to 1023.
constexpr double power_of_two(int exponent) {
  return std::bit_cast<double>(static_cast<uint64_t>(1023 + exponent) << 52);
}

// What a float's exponent field holds for the number 1.
constexpr int exponent_bias(const tw_type_info& info) {
  return (1 << (info.exponent_bits - 1)) - 1;
}

}  // namespace type_detail
/** @endcond */

/** The bits that an element takes in memory, as tw_type_bits() gives them; 0 if it is no type. */
constexpr int bits_of(tw_type type) {
  return type_detail::property_of(type, [](tw_type_info info) { return info.bits; });
}

/** The elements that share a byte: 8 of b1, 2 of s4 and u4, or else 1. */
constexpr int elements_per_byte(tw_type type) {
  return type_detail::property_of(
      type, [](tw_type_info info) { return info.bits % 8 != 0 ? 8 / info.bits : 1; });
}

/** Whether it is cf32 or cf64. */
constexpr bool is_complex(tw_type type) { return type == TW_CF32 || type == TW_CF64; }

/** Whether it is an integer of any width, or a bit. */
constexpr bool is_integer(tw_type type) {
  return type_detail::property_of(type, [](tw_type_info info) {
    return info.encoding == TW_SIGNED || info.encoding == TW_UNSIGNED;
  });
}

/** Whether it is a float of 8 bits. */
constexpr bool is_fp8(tw_type type) {
  return type_detail::property_of(
      type, [](tw_type_info info) { return info.encoding == TW_FLOAT && info.bits == 8; });
}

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
  return type_detail::property_of(type, [](tw_type_info info) -> Precision {
    if (info.exponent_bits == 0) return {0, 0};
    const double ulp_of_one = type_detail::power_of_two(-info.fraction_bits);
    return {ulp_of_one / 2,
            ulp_of_one * type_detail::power_of_two(1 - type_detail::exponent_bias(info))};
  });
}

/** The finite values of a type. */
struct Range {
  double least; /**< The lowest. */
  double most;  /**< The highest. */
};

/** The range of a type, or of its parts. */
constexpr Range range_of(tw_type type) {
  return type_detail::property_of(type, [](tw_type_info info) -> Range {
    if (info.exponent_bits == 0) {
      const double count = type_detail::power_of_two(info.bits);
      return info.encoding == TW_SIGNED ? Range{-count / 2, count / 2 - 1} : Range{0, count - 1};
    }
    const int bits = info.encoding == TW_COMPLEX ? info.bits / 2 : info.bits;
    // Without infinities, the top exponent holds finite numbers too, all but the last.
    const double ulp_of_one = type_detail::power_of_two(info.exponent_bits + 1 - bits);
    const double significand = info.has_infinity != 0 ? 2 - ulp_of_one : 4 - 4 * ulp_of_one;
    const double most = significand * type_detail::power_of_two(type_detail::exponent_bias(info));
    return {-most, most};
  });
}

/** What an element, or a part of one, holds once `value` is stored in it.
 *
 * It is rounded once, to the nearest and to even. Integers and e4m3, which have no infinity,
 * saturate; an integer takes NaN as 0. tf32 keeps all the bits of f32 until it is multiplied.
 */
double rounded(tw_type type, double value);

/** The type in which products of `input` are summed, unless a call names another. */
constexpr tw_type default_accumulator(tw_type input) {
  return type_detail::info_of(input).accumulator;
}

/** The type of C and D, unless a call names another. */
constexpr tw_type default_output(tw_type input) { return type_detail::info_of(input).output; }

/** `args.accumulator`, with its default worked out. */
constexpr tw_type accumulator_of(const tw_gemm_args& args) {
  return args.accumulator != TW_TYPE_DEFAULT ? args.accumulator : default_accumulator(args.a.type);
}

}  // namespace tilewright::util
