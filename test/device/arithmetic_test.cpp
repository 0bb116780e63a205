// What the types and arithmetics promise beyond the rounding bound.

#include <gmock/gmock.h>

#include <bit>
#include <cfloat>
#include <cmath>

#include "device/support/with_variants.hpp"
#include "testbed/testbed.hpp"
#include "tilewright/util/fill.hpp"
#include "tilewright/util/norms.hpp"
#include "tilewright/util/reference.hpp"

namespace tilewright::test {
namespace {

using testing::AnyOf;
using testing::IsNan;
using util::Distribution;
using util::MatrixView;

void set(const MatrixView& part, double value) { util::fill(part, Distribution::constant(value)); }

std::vector<const tw_kernel*> tf32x3_kernels() {
  return runnable_kernels("tf32x3 kernel",
                          [](const tw_kernel& k) { return k.arithmetic == TW_ARITHMETIC_TF32X3; });
}

// Calls `judge` with each of `values` times `factor`, once for each way that a value can take to
// the tensor cores.
void multiply_each(const tw_kernel* kernel, const std::vector<float>& values, double factor,
                   void (*judge)(const std::vector<double>& products)) {
  const int64_t count = std::ssize(values);
  Testbed testbed;
  for (const bool in_a : {true, false}) {
    for (Storage storage : {kAligned, kOdd, Storage{.turned = true}}) {
      if (storage.turned && kernel->any_layout == 0) continue;
      Case product{.m = in_a ? count : 1, .n = in_a ? 1 : count, .k = 1};
      (in_a ? product.a : product.b) = storage;
      const Gemm args = testbed.prepare(kernel, product);
      SCOPED_TRACE(kernel->name + (" " + describe(product, args)));
      const auto [a, b, c, d] = testbed.operands();
      set(in_a ? b : a, factor);
      for (int64_t i = 0; i < count; ++i) {  // As bits, which keeps those of a NaN.
        const MatrixView element = in_a ? a.block(i, 0, 1, 1) : b.block(0, i, 1, 1);
        util::device_memory::copy_to_device(static_cast<float*>(element.data), &values[i]);
      }
      args.run(testbed.plan());
      judge(util::download(d).values);
    }
  }
}

// One NaN has only bits that tf32 drops. Adding half a unit to the other would carry into its sign.
constexpr float kLowNan = std::bit_cast<float>(0x7f80'0001);
constexpr float kFullNan = std::bit_cast<float>(0x7fff'ffff);

double error_of(const tw_kernel* kernel, const Distribution& data) {
  const Case product{.m = 256, .n = 256, .k = 4096};
  Testbed testbed;
  Gemm args = testbed.prepare(kernel, product);
  const auto [a, b, c, d] = testbed.operands();
  util::fill(a, data, 1);
  util::fill(b, data, 2);
  args.run(testbed.plan());
  const util::DeviceMatrix exact({TW_F64, product.m, product.n});
  args.d = exact.output();
  util::reference_gemm(args);
  const util::HostMatrix expected = util::download(exact);
  return util::norms_of_difference(util::download(d), expected).frobenius /
         util::norms(expected).frobenius;
}

// Terms of one sign make every truncation err the same way. It errs most where one large term comes
// first, and the others lie just below the last bit that is kept.
GROUP_TEST(kFloatPrecision, Arithmetic, L1_terms_of_one_sign_keep_the_worst_case_bound) {
  const Case product{.m = 24, .n = 24, .k = 8203, .data = Data::kReals};
  Testbed testbed;
  const Gemm args = testbed.prepare(kernel, product);
  const auto [a, b, c, d] = testbed.operands();
  const auto judge = [&] {
    args.run(testbed.plan());
    const util::Comparison outcome =
        util::compare_with_reference(args, util::Tolerance::kWorstCase);
    EXPECT_TRUE(outcome.passed()) << util::to_string(outcome);
  };
  util::fill(a, Distribution::uniform(0.5, 1), 1);
  util::fill(b, Distribution::uniform(0.5, 1), 2);
  judge();
  for (int line = 0; line < product.m; ++line) {
    set(a.block(line, 0, 1, product.k), std::ldexp(1.75, -line));
    set(b.block(0, line, product.k, 1), std::ldexp(1.0, -line));
  }
  set(a.block(0, 0, product.m, 1), 16);
  set(b.block(0, 0, 1, product.n), 16);
  judge();
}

// Tensor cores align terms as if a subnormal factor were normal, and so drop more of the others.
GROUP_TEST(kFloatPrecision, Arithmetic, L1_subnormal_inputs_keep_the_worst_case_bound) {
  const Case product{.m = 1, .n = 40, .k = 16, .data = Data::kReals};
  Testbed testbed;
  const Gemm args = testbed.prepare(kernel, product);
  const auto [a, b, c, d] = testbed.operands();
  const util::Precision input = util::precision_of(kernel->a_type);
  const double normal = input.tiny / (2 * input.roundoff);
  const double least = kernel->arithmetic == TW_ARITHMETIC_TF32X3 ? 0x1p-114 : normal;
  const double large =
      util::is_fp8(kernel->b_type) ? 0x1p8 : (kernel->b_type == TW_F16 ? 0x1p15 : 0x1p100);
  set(a, normal);
  set(a.block(0, 0, 1, 1), input.tiny);
  for (int column = 0; column < product.n; ++column) {
    set(b.block(0, column, product.k, 1), std::ldexp(large, -column));
  }
  set(b.block(0, 0, 1, product.n), large);
  args.run(testbed.plan());

  const std::vector<double> got = util::download(d).values;
  const std::vector<double> exact = util::host_reference_gemm(args).values;
  const util::Precision output = util::precision_of(kernel->d_type);
  const double alpha = args.alpha.real;
  for (size_t i = 0; i < got.size(); ++i) {
    const double magnitudes = least / normal * std::abs(exact[i]) + alpha * least * large;
    EXPECT_NEAR(got[i], exact[i],
                util::worst_relative_error(args) * magnitudes +
                    alpha * util::errors_of_sums(args).absolute +
                    output.roundoff * std::abs(exact[i]) + output.tiny)
        << "column " << i;
  }
}

// The tensor cores' own accumulator, once it holds 65536, loses every 1 that follows.
DEVICE_TEST(Arithmetic, L0_fp8_sums_keep_small_terms) {
  const auto is_accurate = [](const tw_kernel& k) {
    return util::is_fp8(k.a_type) && !util::is_fp8(k.d_type) &&
           k.arithmetic != TW_ARITHMETIC_FASTACC;
  };
  Testbed testbed;
  for (const tw_kernel* kernel : runnable_variants("fp8 kernel", is_accurate)) {
    const double alpha = kernel->d_type == TW_F16 ? 0.5 : 1;
    const Case product{.m = 16, .n = 24, .k = 32768, .alpha = alpha, .data = Data::kOnes};
    const Gemm args = testbed.prepare(kernel, with(kUnitBlockScales, product));
    const auto [a, b, c, d] = testbed.operands();
    set(a.block(0, 0, product.m, 512), 0);
    set(b.block(0, 0, 512, product.n), 0);
    set(a.block(0, 0, product.m, 1), 256);
    set(b.block(0, 0, 1, product.n), 256);
    args.run(testbed.plan());
    EXPECT_TRUE(gives(alpha * 97792, testbed, *kernel));
  }
}

DEVICE_TEST(Arithmetic, L0_narrow_integers_saturate) {
  const auto saturates = [](const tw_kernel& k) {
    return tw_type_bits(k.a_type) == 8 && (k.d_type == TW_S8 || k.d_type == TW_U8);
  };
  Testbed testbed;
  for (const tw_kernel* kernel : runnable_variants("kernel with 8-bit results", saturates)) {
    const auto [least, most] = util::range_of(kernel->d_type);
    for (const double sign : {1, -1}) {
      const bool signed_b = kernel->b_type == TW_S8;
      const Gemm args = testbed.prepare(
          kernel, {.m = 40, .n = 24, .k = 64, .alpha = signed_b ? 1 : sign, .data = Data::kOnes});
      set(testbed.operands().a, 127);
      set(testbed.operands().b, signed_b ? sign * 127 : 127);
      args.run(testbed.plan());
      EXPECT_TRUE(gives(sign > 0 ? most : least, testbed, *kernel));
    }
  }
}

DEVICE_TEST(Arithmetic, L1_sums_of_integers_wrap) {
  const auto can_wrap = [](const tw_kernel& k) {
    return tw_type_bits(k.a_type) == 8 && k.d_type == TW_S32;
  };
  constexpr int64_t kDepth = 140'000;
  Testbed testbed;
  for (const tw_kernel* kernel : runnable_kernels("kernel of 8-bit integers", can_wrap)) {
    for (const int parts : {1, 3}) {
      const Gemm args = testbed.prepare(kernel, in_parts(parts, split_in_scratch(*kernel), *kernel,
                                                         {.m = 8, .n = 8, .k = kDepth}));
      set(testbed.operands().a, 127);
      set(testbed.operands().b, 127);
      args.run(testbed.plan());
      EXPECT_TRUE(all_equal(testbed.operands().d, kDepth * 127 * 127 - 0x1p32)) << kernel->name;
    }
  }
}

DEVICE_TEST(Arithmetic, L0_tf32_rounds_its_inputs_to_the_nearest) {
  constexpr float kUnit = 0x1p-10;
  constexpr float kHalf = kUnit / 2;
  const std::vector<float> values = {1 + kHalf - FLT_EPSILON,
                                     1 + kHalf + FLT_EPSILON,
                                     -1 - kHalf - FLT_EPSILON,
                                     2 - FLT_EPSILON,
                                     1 + kHalf,
                                     -INFINITY,
                                     kLowNan,
                                     kFullNan};
  const auto is_tf32 = [](const tw_kernel& k) { return k.a_type == TW_TF32 && k.d_type == TW_F32; };
  for (const tw_kernel* kernel : runnable_kernels("tf32 kernel", is_tf32)) {
    multiply_each(kernel, values, 1, [](const std::vector<double>& products) {
      EXPECT_THAT(products, testing::ElementsAre(1, 1 + kUnit, -1 - kUnit, 2, AnyOf(1, 1 + kUnit),
                                                 -INFINITY, IsNan(), IsNan()));
    });
  }
}

DEVICE_TEST(Arithmetic, L0_tf32x3_treats_infinity_and_nan_as_f32_does) {
  for (const tw_kernel* kernel : tf32x3_kernels()) {
    // The low part of the factor is 0, then negative, and then infinite itself.
    for (const double factor : {1.0, 1 - 0x1p-20, double{INFINITY}}) {
      multiply_each(kernel, {INFINITY, -INFINITY, kLowNan, kFullNan}, factor, [](const auto& got) {
        EXPECT_THAT(got, testing::ElementsAre(INFINITY, -INFINITY, IsNan(), IsNan()));
      });
    }
    multiply_each(kernel, {INFINITY}, 0, [](const auto& got) { EXPECT_THAT(got[0], IsNan()); });
    multiply_each(kernel, {FLT_MAX}, 0.5,
                  [](const auto& got) { EXPECT_NEAR(got[0], FLT_MAX / 2, FLT_MAX * 0x1p-22); });
  }
}

DEVICE_TEST(Arithmetic, L0_tf32x3_keeps_multiples_of_2_to_the_minus_136) {
  const std::vector<float> values = {0x1.00001p-114F, 0x1.00001p-120F, 0x1p-136F, 0x1p-138F};
  for (const tw_kernel* kernel : tf32x3_kernels()) {
    multiply_each(kernel, values, 0x1p100, [](const auto& got) {
      EXPECT_THAT(got, testing::ElementsAre(0x1.00001p-14, 0x1p-20, 0x1p-36, 0));
    });
  }
}

DEVICE_TEST(Arithmetic, L1_tf32x3_errs_no_more_than_f32) {
  const auto is_plain = [](const tw_kernel& k) {
    return k.a_type == TW_F32 && k.arithmetic == TW_ARITHMETIC_DEFAULT && k.warps.k <= 1 &&
           is_tiled(k);
  };
  const tw_kernel* plain = runnable_kernels("plain f32 kernel", is_plain).front();
  for (const auto& [name, data] : {std::pair("normal", Distribution::normal()),
                                   std::pair("positive", Distribution::uniform(0, 1))}) {
    const double allowed = error_of(plain, data);
    testing::Test::RecordProperty(std::string("f32_") + name, testing::PrintToString(allowed));
    for (const tw_kernel* kernel : tf32x3_kernels()) {
      const double error = error_of(kernel, data);
      testing::Test::RecordProperty(std::string("tf32x3_") + name, testing::PrintToString(error));
      EXPECT_LE(error, allowed) << kernel->name << " on " << name << " data";
    }
  }
}

}  // namespace
}  // namespace tilewright::test
