// The references and the comparison, on which every other device test rests.

#include "tilewright/util/reference.hpp"

#include <gmock/gmock.h>

#include <cmath>

#include "device/support/support.hpp"
#include "testbed/cases/case_parts.hpp"
#include "testbed/device_test.hpp"
#include "testbed/testbed.hpp"
#include "testbed/variants.hpp"
#include "tilewright/util/fill.hpp"

namespace tilewright::test {
namespace {

using testing::ElementsAre;
using testing::FieldsAre;
using util::DeviceMatrix;
using util::Tolerance;

// The product of a row and a column.
class Dot {
 public:
  Dot(tw_type input, tw_type output, const std::vector<double>& row,
      const std::vector<double>& column)
      : a_({input, 1, std::ssize(row)}), b_({input, std::ssize(row), 1}), d_({output, 1, 1}) {
    args_.m = args_.n = 1;
    args_.k = std::ssize(row);
    args_.a = a_.input();
    args_.b = b_.input();
    args_.d = d_.output();
    util::upload(a_, {1, args_.k, 1, row});
    util::upload(b_, {args_.k, 1, 1, column});
  }

  [[nodiscard]] double value() const {
    util::reference_gemm(args_);
    return util::download(d_).at(0, 0);
  }

  [[nodiscard]] bool accepts(double result, Tolerance tolerance) const {
    util::upload(d_, {1, 1, 1, {result}});
    return util::compare_with_reference(args_, tolerance).passed();
  }

 private:
  DeviceMatrix a_, b_, d_;
  Gemm args_;
};

void expect_references_agree(const tw_kernel& types, const Case& product) {
  Testbed testbed;
  const Gemm args = testbed.prepare(&types, product);
  SCOPED_TRACE(tw_type_name(types.a_type) + (" " + describe(product, args)));
  const util::MatrixView d = util::operands_of(args).d;
  const util::HostMatrix expected = util::host_reference_gemm(args);
  util::reference_gemm(args);
  const util::HostMatrix got = util::download(d);
  util::upload(d, expected);  // Which rounds it.
  EXPECT_EQ(got.values, util::download(d).values);
  EXPECT_EQ(got.imag, util::download(d).imag);
  EXPECT_TRUE(testbed.verify());
}

TEST(Reference, L0_host_product_is_the_one_worked_by_hand) {
  const util::HostMatrix a{2, 3, 1, {1, 4, 2, 5, 3, 6}};
  const util::HostMatrix b{3, 2, 1, {7, 9, 11, 8, 10, 12}};
  const util::HostMatrix c{2, 2, 1, {1, 2, 3, 4}};
  EXPECT_THAT(util::host_reference_gemm(1, a, b).values, ElementsAre(58, 139, 64, 154));
  EXPECT_THAT(util::host_reference_gemm(2, a, b, -1, c).values, ElementsAre(115, 276, 125, 304));
  EXPECT_THROW(util::host_reference_gemm(1, a, a), Error);
}

TEST(Reference, L0_host_follows_the_rules_of_each_type) {
  using util::HostMatrix;
  const auto dot = [](tw_type type, const std::vector<double>& row,
                      const std::vector<double>& column, double alpha = 1, tw_type output = {},
                      tw_arithmetic arithmetic = {}) {
    const int64_t k = std::ssize(row);
    return util::host_reference_gemm(alpha, {1, k, 1, row, type}, {k, 1, 1, column, type}, 0, {},
                                     output, arithmetic)
        .at(0, 0);
  };
  EXPECT_EQ(dot(TW_TF32, {1 + 0x1p-12, 1 + 0x3p-12}, {1, 2}), 3 + 0x1p-9);
  EXPECT_EQ(dot(TW_B1, {0, 0, 1, 1}, {0, 1, 0, 1}), 2);
  EXPECT_EQ(dot(TW_B1, {0, 0, 1, 1}, {0, 1, 0, 1}, 1, TW_S32, TW_ARITHMETIC_AND), 1);
  EXPECT_EQ(dot(TW_S8, {3}, {1}, 0x1p30 + 1), 3 - 0x1p30);
  EXPECT_EQ(dot(TW_S8, {5}, {1}, 0.5, TW_S8), 2);
  EXPECT_EQ(dot(TW_S8, {127}, {-127}, 1, TW_S8), -128);
  EXPECT_EQ(dot(TW_S8, {127}, {127}, 1, TW_U8), 255);

  const HostMatrix a{1, 1, 1, {1}, TW_CF32, {2}};
  const HostMatrix b{1, 1, 1, {3}, TW_CF32, {-4}};
  const HostMatrix d = util::host_reference_gemm({0, 1}, a, b, {2, 1}, a);  // i (11 + 2i) + 5i
  EXPECT_EQ(d.at(0, 0), -2);
  EXPECT_EQ(d.imag_at(0, 0), 16);
}

DEVICE_TEST(Reference, L0_device_agrees_with_host_in_every_type) {
  Case product = Case{.m = 67, .n = 70, .k = 19, .batches = 2}.with_c();
  Case indirect = product.stored(kOdd);
  indirect.pointers = indirect.a.conjugated = true;
  indirect = with_scalars_on_device(indirect);
  Case by_rows = product.stored(kPacked);
  by_rows.order = TW_ROW_MAJOR;
  by_rows.b.conjugated = by_rows.a.turned = by_rows.b.turned = true;
  const auto expect_for = [&](tw_type a, tw_type b, tw_type d, tw_arithmetic arithmetic = {}) {
    tw_kernel types = imagined_kernel(a, d);
    types.b_type = b;
    types.arithmetic = arithmetic;
    for (const Case& each : {product, indirect, by_rows, Case{.m = 3, .n = 2, .k = 1100}}) {
      expect_references_agree(types, each);
    }
  };
  for (const tw_type type : kAllTypes) {
    if (type != TW_S32) expect_for(type, type, util::default_output(type));
  }
  expect_for(TW_E4M3, TW_E5M2, TW_F32);
  expect_for(TW_E5M2, TW_E4M3, TW_E5M2);
  expect_for(TW_S8, TW_S8, TW_BF16);
  expect_for(TW_S8, TW_U8, TW_S8);
  expect_for(TW_U8, TW_U8, TW_U8);
  expect_for(TW_B1, TW_B1, TW_S32, TW_ARITHMETIC_AND);
}

DEVICE_TEST(Reference, L0_device_agrees_with_host_in_every_layout) {
  const Case product = Case{.m = 67, .n = 70, .k = 19, .batches = 2}.with_c();
  tw_kernel types{};
  types.a_type = types.b_type = TW_BF16;
  types.d_type = TW_F32;
  for (const tw_op op_a : {TW_OP_N, TW_OP_T}) {
    for (const tw_op op_b : {TW_OP_N, TW_OP_T}) {
      types.op_a = op_a;
      types.op_b = op_b;
      expect_references_agree(types, product.stored(kOdd));
      expect_references_agree(types, {.m = 5, .n = 3, .k = 33, .order = TW_ROW_MAJOR});
    }
  }
  expect_references_agree(types, {.m = 5, .n = 3, .k = 4, .alpha = 0, .beta = 2});
  expect_references_agree(types, {.m = 5, .n = 3, .k = 0, .beta = 2});
}

DEVICE_TEST(Reference, L0_device_agrees_with_host_in_every_variant) {
  Case product = with(all_steps(TW_GELU), Case{.m = 131, .n = 9, .k = 140, .batches = 2}.with_c());
  product.ends = {3, -1, 4, 100};
  Case by_rows = with(all_steps(TW_CLAMP, TW_BF16, {.turned = true}), product).flipped();
  by_rows.gate = Gate::kInterleaved;
  Case no_alpha = with_scalars_on_device(product);
  no_alpha.alpha = 0;
  for (const char* epilogue : {"", "fused", "gated"}) {
    for (const tw_arithmetic arithmetic : {TW_ARITHMETIC_DEFAULT, TW_ARITHMETIC_BLOCKSCALE}) {
      tw_kernel types = imagined_kernel(TW_E4M3, TW_BF16, epilogue);
      types.arithmetic = arithmetic;
      for (types.grouped = 0; types.grouped < 2; ++types.grouped) {
        for (const Case& each : {product, by_rows, no_alpha}) expect_references_agree(types, each);
      }
    }
  }
}

DEVICE_TEST(Reference, L0_device_agrees_with_host_in_every_formula) {
  const Case product = Case{.m = 67, .n = 9, .k = 19, .batches = 2}.with_c();
  for (const tw_kernel* kernel : one_of_each_signature(runnable_variants("formula", has_formula))) {
    expect_references_agree(*kernel, product);
    expect_references_agree(*kernel, product.flipped());
  }
}

DEVICE_TEST(Reference, L0_groups_and_block_scales_are_the_ones_worked_by_hand) {
  tw_kernel types = imagined_kernel(TW_E4M3, TW_F32);
  types.arithmetic = TW_ARITHMETIC_BLOCKSCALE;
  types.grouped = 1;
  Testbed testbed;
  Gemm args = testbed.prepare(
      &types, {.m = 129, .n = 4, .k = 130, .data = Data::kOnes, .ends = {2, 1, -7, 3}});
  const DeviceMatrix counting({TW_F32, 16, 1});
  util::fill(counting, util::Distribution::sequential(1));
  args.a_scale = {counting.data, TW_F32, TW_PER_128X128, 4, 0, 0};
  args.b_scale = {counting.data, TW_F32, TW_PER_1X128, 0, 0, 4};
  util::reference_gemm(args);
  const util::HostMatrix on_host = util::host_reference_gemm(args);
  for (const util::HostMatrix& d : {on_host, util::download(testbed.operands().d)}) {
    EXPECT_EQ(d.at(127, 0), 128 * 1 * 1 + 2 * 2 * 5);
    EXPECT_EQ(d.at(128, 1), 128 * 3 * 2 + 2 * 4 * 6);
    EXPECT_EQ(d.at(0, 2), 128 * 13 * 3 + 2 * 14 * 7);
  }
  EXPECT_THAT(on_host.at(0, 3), testing::IsNan());
}

DEVICE_TEST(Reference, L1_covers_more_tiles_than_it_has_blocks) {
  tw_kernel types{};
  types.a_type = types.b_type = types.d_type = TW_F32;
  expect_references_agree(types, {.m = 2, .n = 3, .k = 2, .batches = 1100, .a = {.shared = true}});
}

DEVICE_TEST(Reference, L0_is_more_precise_than_the_accumulator) {
  EXPECT_EQ(Dot(TW_F32, TW_F32, {0x1p40, 1, -0x1p40}, {1, 1, 1}).value(), 1);
  EXPECT_EQ(Dot(TW_F64, TW_F64, {0x1p80, 1, -0x1p80}, {1, 1, 1}).value(), 1);
  EXPECT_EQ(Dot(TW_F64, TW_F64, {1 + 0x1p-40, -1}, {1 - 0x1p-40, 1}).value(), -0x1p-80);
  std::vector<double> long_row(2000);
  long_row.front() = 0x1p80;
  long_row.at(1000) = 1;
  long_row.back() = -0x1p80;
  EXPECT_EQ(Dot(TW_F64, TW_F64, long_row, std::vector<double>(2000, 1)).value(), 1);
}

DEVICE_TEST(Comparison, L0_exact_means_rounded_once) {
  const Dot dot(TW_BF16, TW_BF16, {256, 3}, {1, 1});
  EXPECT_TRUE(dot.accepts(260, Tolerance::kExact));
  EXPECT_FALSE(dot.accepts(258, Tolerance::kExact));
}

DEVICE_TEST(Comparison, L0_bound_is_the_stated_one) {
  constexpr double kOfF32 = (4 * 2 + 4) * 0x1p-24;
  for (const auto& [type, relative] :
       {std::pair(TW_F32, kOfF32), std::pair(TW_F64, (4 * 2 + 4) * 0x1p-53),
        std::pair(TW_TF32, kOfF32 + 0x1p-9), std::pair(TW_E4M3, kOfF32 + 16 * 0x1p-13),
        std::pair(TW_CF32, kOfF32)}) {
    const Dot dot(type, type == TW_CF32 ? type : TW_F64, {1, -1, 1, -1}, {1, 1, 1, 1});
    const double bound = relative * 4;
    EXPECT_TRUE(dot.accepts(bound, Tolerance::kBounded));
    EXPECT_FALSE(dot.accepts(-1.001 * bound, Tolerance::kBounded));
    EXPECT_FALSE(dot.accepts(bound, Tolerance::kExact));
  }
}

TEST(Comparison, L0_errors_follow_the_accumulator_and_the_arithmetic) {
  Gemm args;
  args.k = 16;
  args.a.type = args.accumulator = TW_F16;
  EXPECT_THAT(util::errors_of_sums(args),
              FieldsAre(0x1p-11, 0, 20 * 0x1p-24 + 16 * 0x1p-11, 16 * 0x1p-24));
  args.a.type = args.accumulator = TW_F32;
  args.arithmetic = TW_ARITHMETIC_TF32X3;
  EXPECT_THAT(util::errors_of_sums(args), FieldsAre(0x1p-24, 0x1p-20, 36 * 0x1p-24, 16 * 0x1p-149));
}

DEVICE_TEST(Comparison, L0_integers_have_no_slack) {
  const Dot wide(TW_S8, TW_S32, std::vector<double>(2000, 127), std::vector<double>(2000, 127));
  EXPECT_TRUE(wide.accepts(32'258'000, Tolerance::kBounded));
  EXPECT_FALSE(wide.accepts(32'258'001, Tolerance::kBounded));
  EXPECT_FALSE(Dot(TW_S8, TW_S8, {5}, {7}).accepts(36, Tolerance::kBounded));
  EXPECT_FALSE(Dot(TW_S8, TW_S8, {50}, {7}).accepts(126, Tolerance::kBounded));
}

DEVICE_TEST(Comparison, L0_nan_and_infinity_match_only_themselves) {
  const Dot one(TW_F64, TW_F64, {1}, {1});
  const Dot infinite(TW_F64, TW_F64, {INFINITY}, {1});
  const Dot undefined(TW_F64, TW_F64, {NAN}, {1});
  for (const Tolerance tolerance : {Tolerance::kExact, Tolerance::kBounded}) {
    EXPECT_FALSE(one.accepts(NAN, tolerance));
    EXPECT_FALSE(one.accepts(INFINITY, tolerance));
    EXPECT_TRUE(infinite.accepts(INFINITY, tolerance));
    EXPECT_FALSE(infinite.accepts(1, tolerance));
    EXPECT_TRUE(undefined.accepts(NAN, tolerance));
    EXPECT_FALSE(undefined.accepts(1, tolerance));
  }
}

DEVICE_TEST(Comparison, L0_finds_the_first_and_the_worst_of_each_result) {
  const DeviceMatrix right({TW_F32, 100, 70});
  const DeviceMatrix wrong({TW_F32, 100, 70, TW_COLUMN_MAJOR, 101});
  util::fill(right, util::Distribution::constant(0));
  util::fill(wrong, util::Distribution::constant(0));
  util::upload(wrong.block(99, 2, 1, 1), {1, 1, 1, {1}});
  util::upload(wrong.block(0, 3, 2, 1), {2, 1, 1, {2, 3}});
  util::upload(wrong.block(5, 69, 1, 1), {1, 1, 1, {-4}});

  Gemm args;  // With k = 0 the reference is 0.
  args.m = 100;
  args.n = 70;
  args.a.type = TW_F32;
  std::vector<tw_matrix> results(18, right.output());  // More than one launch takes.
  results[1] = results[17] = wrong.output();
  const auto outcomes = util::compare_with_reference(args, results, Tolerance::kExact);
  for (size_t i = 0; i < results.size(); ++i) EXPECT_EQ(outcomes[i].passed(), i != 1 && i != 17);
  EXPECT_THAT(outcomes[17], FieldsAre(4, FieldsAre(0, 99, 2, 1, 0, 0, false),
                                      FieldsAre(0, 5, 69, -4, 0, 0, false), testing::_));
}

}  // namespace
}  // namespace tilewright::test
