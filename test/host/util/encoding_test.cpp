// The utilities derive each conversion from the schema. CUDA's own conversions check them.
#include "util/matrix/encoding.hpp"

#include <cuda_bf16.h>
#include <cuda_fp8.h>
#include <gtest/gtest.h>

#include <cfloat>
#include <cmath>

namespace tilewright::test {
namespace {

using util::Bits;
using util::reinterpreted;

struct NarrowFloat {
  tw_type type;
  double (*decode)(Bits);
  Bits (*encode)(double);
};

template <__nv_fp8_interpretation_t kFormat, __nv_saturation_t kSaturation>
constexpr NarrowFloat fp8(tw_type type) {
  return {type,
          [](Bits word) -> double {
            return __half2float(__nv_cvt_fp8_to_halfraw(static_cast<uint8_t>(word), kFormat));
          },
          [](double value) -> Bits { return __nv_cvt_double_to_fp8(value, kSaturation, kFormat); }};
}

constexpr NarrowFloat kNarrowFloats[] = {
    {TW_F16, [](Bits word) -> double { return __half2float(reinterpreted<__half>(word)); },
     [](double value) { return reinterpreted<Bits>(__double2half(value)); }},
    {TW_BF16,
     [](Bits word) -> double { return __bfloat162float(reinterpreted<__nv_bfloat16>(word)); },
     [](double value) { return reinterpreted<Bits>(__double2bfloat16(value)); }},
    fp8<__NV_E4M3, __NV_SATFINITE>(TW_E4M3),
    fp8<__NV_E5M2, __NV_NOSAT>(TW_E5M2)};

TEST(Encoding, EveryPatternOfANarrowFloatDecodesAsInCuda) {
  for (const auto& [type, decode, encode] : kNarrowFloats) {
    for (Bits word = 0; word >> util::bits_of(type) == 0; ++word) {
      const double got = util::decode(type, word, 0);
      ASSERT_TRUE(std::isnan(decode(word))
                      ? std::isnan(got)
                      : reinterpreted<Bits>(got) == reinterpreted<Bits>(decode(word)))
          << tw_type_name(type) << ' ' << word;
    }
  }
}

TEST(Encoding, EveryRoundingBoundaryOfANarrowFloatEncodesAsInCuda) {
  for (const NarrowFloat& one : kNarrowFloats) {
    SCOPED_TRACE(tw_type_name(one.type));
    const auto check_around = [&](double centre) {
      for (const double value :
           {std::nextafter(centre, 0), centre, std::nextafter(centre, HUGE_VAL)}) {
        ASSERT_EQ(util::encode(one.type, value), one.encode(value)) << value;
        ASSERT_EQ(util::encode(one.type, -value), one.encode(-value)) << -value;
      }
    };
    for (Bits word = 1; std::isfinite(one.decode(word)) && !HasFailure(); ++word) {
      const double half_step = (one.decode(word) - one.decode(word - 1)) / 2;
      for (const int side : {-1, 0, 1}) check_around(one.decode(word) + side * half_step);
    }
    for (int exponent = -1075; exponent <= 1024; ++exponent) check_around(std::ldexp(1, exponent));
    EXPECT_TRUE(std::isnan(one.decode(util::encode(one.type, NAN))));
  }
}

TEST(Encoding, IntegersFillAByteFromItsLowBits) {
  for (int byte = 0; byte < 256; ++byte) {
    EXPECT_EQ(util::decode(TW_U8, byte, 1), byte);
    EXPECT_EQ(util::decode(TW_S8, byte, 1), static_cast<int8_t>(byte));
    for (int index = 0; index < 16; ++index) {
      const int nibble = index % 2 == 0 ? byte % 16 : byte / 16;
      EXPECT_EQ(util::decode(TW_U4, byte, index), nibble);
      EXPECT_EQ(util::decode(TW_S4, byte, index), nibble < 8 ? nibble : nibble - 16);
      EXPECT_EQ(util::decode(TW_B1, byte, index), byte >> index % 8 & 1);
    }
  }
  EXPECT_EQ(util::decode(TW_S32, 0x80000000, 1), INT32_MIN);
}

TEST(Encoding, GivesEachTypeItsKnownLimits) {
  struct Limits {
    tw_type type;
    double least, most, roundoff, tiny;
  };
  for (const Limits& known : {Limits{TW_F64, -DBL_MAX, DBL_MAX, 0x1p-53, 0x1p-1074},
                              {TW_CF64, -DBL_MAX, DBL_MAX, 0x1p-53, 0x1p-1074},
                              {TW_F32, -FLT_MAX, FLT_MAX, 0x1p-24, 0x1p-149},
                              {TW_CF32, -FLT_MAX, FLT_MAX, 0x1p-24, 0x1p-149},
                              {TW_TF32, -FLT_MAX, FLT_MAX, 0x1p-11, 0x1p-136},
                              {TW_F16, -65504, 65504, 0x1p-11, 0x1p-24},
                              {TW_BF16, -0x1.fep127, 0x1.fep127, 0x1p-8, 0x1p-133},
                              {TW_E4M3, -448, 448, 0x1p-4, 0x1p-9},
                              {TW_E5M2, -57344, 57344, 0x1p-3, 0x1p-16},
                              {TW_S32, INT32_MIN, INT32_MAX, 0, 0},
                              {TW_S8, -128, 127, 0, 0},
                              {TW_U8, 0, 255, 0, 0},
                              {TW_S4, -8, 7, 0, 0},
                              {TW_U4, 0, 15, 0, 0},
                              {TW_B1, 0, 1, 0, 0}}) {
    SCOPED_TRACE(tw_type_name(known.type));
    EXPECT_EQ(util::range_of(known.type).least, known.least);
    EXPECT_EQ(util::range_of(known.type).most, known.most);
    EXPECT_EQ(util::precision_of(known.type).roundoff, known.roundoff);
    EXPECT_EQ(util::precision_of(known.type).tiny, known.tiny);
  }
}

}  // namespace
}  // namespace tilewright::test
