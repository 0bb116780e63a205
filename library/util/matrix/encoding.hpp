// Converts between an element's bits and a double. It goes by the type's row of the schema, so a
// new integer, or a new float of up to 16 bits, needs no code here.
#pragma once

#include <cuda_fp16.h>

#include <cmath>
#include <cstdint>
#include <cstring>

#include "tilewright/util/types.hpp"

namespace tilewright::util {

using type_detail::exponent_bias, type_detail::info_of, type_detail::power_of_two;

// A real element, or one part of a complex one, in the low bits.
using Bits = uint64_t;

template <class To, class From>
__host__ __device__ To reinterpreted(From from) {
  To to{};
  std::memcpy(static_cast<void*>(&to), &from,
              sizeof(To) < sizeof(From) ? sizeof(To) : sizeof(From));
  return to;
}

// A float with the exponent of f64, f32 or f16 is the high bits of one of those.
template <tw_type kType>
__host__ __device__ double decode_float(Bits word) {
  constexpr tw_type_info kInfo = info_of(kType);
  const auto low = static_cast<uint32_t>(word);
  if constexpr (kInfo.bits == 64) {
    return reinterpreted<double>(word);
  } else if constexpr (kInfo.exponent_bits == 8 && kInfo.has_infinity != 0) {
    return reinterpreted<float>(low << (32 - kInfo.bits));
  } else if constexpr (kInfo.exponent_bits == 5 && kInfo.has_infinity != 0) {
    return __half2float(reinterpreted<__half>(low << (16 - kInfo.bits)));
  } else {
    // Moved into an f32's fields, it is too small by the difference of the two biases.
    constexpr uint32_t kAllOnes = (1U << (kInfo.bits - 1)) - 1;
    constexpr auto kScale = static_cast<float>(power_of_two(127 - exponent_bias(kInfo)));
    constexpr uint32_t kInfinity = kAllOnes >> kInfo.fraction_bits << kInfo.fraction_bits;
    const uint32_t magnitude = low & kAllOnes;
    const uint32_t sign = low << (32 - kInfo.bits) & 0x80000000U;
    if (kInfo.has_infinity != 0 ? magnitude > kInfinity : magnitude == kAllOnes) return NAN;
    const float scale = kInfo.has_infinity != 0 && magnitude == kInfinity ? INFINITY : kScale;
    return scale * reinterpreted<float>(sign | magnitude << (23 - kInfo.fraction_bits));
  }
}

template <tw_type kType>
__host__ __device__ double decode_integer(Bits word, int64_t index) {
  constexpr int kBits = bits_of(kType);
  const auto place_in_byte = static_cast<int>(index & (elements_per_byte(kType) - 1));
  const uint32_t in_high_bits = static_cast<uint32_t>(word) >> place_in_byte * kBits
                                                                   << (32 - kBits);
  if constexpr (info_of(kType).encoding == TW_SIGNED) {
    return static_cast<int32_t>(in_high_bits) >> (32 - kBits);
  } else {
    return in_high_bits >> (32 - kBits);
  }
}

// The value of number `index`, of a real type, from the word that holds it.
__host__ __device__ inline double decode(tw_type type, Bits word, int64_t index) {
  return type_detail::visit_type(type, [=](auto constant) -> double {
    constexpr tw_type kType = decltype(constant)::value;
    if constexpr (is_integer(kType)) {
      return decode_integer<kType>(word, index);
    } else {
      return decode_float<info_of(kType).encoding == TW_FLOAT ? kType : TW_F32>(word);
    }
  });
}

struct FloatFormat {
  int bits, fraction_bits, bias;
  bool has_infinity;
};

// All zeros unless it is a float of up to 16 bits.
constexpr FloatFormat narrow_format_of(tw_type type) {
  return type_detail::property_of(type, [](tw_type_info info) -> FloatFormat {
    if (info.encoding != TW_FLOAT || info.bits > 16) return {};
    return {info.bits, info.fraction_bits, exponent_bias(info), info.has_infinity != 0};
  });
}

// The non-negative floats of a type, in order, have the codes 0, 1, 2 and so on. So a value's code
// is the count of those in lower binades, plus the value in units of its own binade's last place.
__host__ __device__ inline Bits encode_narrow_float(const FloatFormat& format, double value) {
  const uint32_t all_ones = (1U << (format.bits - 1)) - 1;
  if (std::isnan(value)) return all_ones;
  const int bias = format.bias;
  const double magnitude = fmin(fabs(value), power_of_two(bias + 2));
  const auto own_exponent = static_cast<int>(reinterpreted<Bits>(magnitude) >> 52) - 1023;
  const int exponent = own_exponent > -bias ? own_exponent : 1 - bias;
  const double units = rint(magnitude * power_of_two(format.fraction_bits - exponent));
  const uint32_t code =
      ((exponent + bias - 1) << format.fraction_bits) + static_cast<uint32_t>(units);
  const uint32_t infinity = all_ones >> format.fraction_bits << format.fraction_bits;
  const uint32_t last = format.has_infinity ? infinity : all_ones - 1;
  return (reinterpreted<Bits>(value) >> 63 << (format.bits - 1)) | (code < last ? code : last);
}

// As rounded() says. An integer's sign fills the bits above its own.
__host__ __device__ inline Bits encode(tw_type type, double value) {
  if (!is_integer(type)) {
    if (const FloatFormat format = narrow_format_of(type); format.bits != 0)
      return encode_narrow_float(format, value);
    return type == TW_F64 ? reinterpreted<Bits>(value)
                          : reinterpreted<Bits>(static_cast<float>(value));
  }
  const Range range = range_of(type);
  if (std::isnan(value)) return 0;
  return static_cast<int64_t>(rint(fmin(fmax(value, range.least), range.most)));
}

__host__ __device__ inline double round_to(tw_type type, double value) {
  return decode(part_of(type), encode(part_of(type), value), 0);
}

// The nearest number with 10 bits of fraction; of two, the one further from zero.
__host__ __device__ inline double round_to_tf32(double value) {
  const auto bits = reinterpreted<uint32_t>(static_cast<float>(value));
  if (std::isnan(value)) return value;
  return reinterpreted<float>((bits + 0x1000) & ~0x1fffU);
}

}  // namespace tilewright::util
