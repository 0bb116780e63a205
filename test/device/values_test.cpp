// Scalars, sizes and elements that change what a product reads and writes.

#include <cmath>

#include "device/support/with_variants.hpp"
#include "testbed/testbed.hpp"
#include "tilewright/util/fill.hpp"

namespace tilewright::test {
namespace {

using util::Distribution;

const Case kProduct{.m = 200, .n = 300, .k = 300};

VARIANT_SPLIT_TEST(kPrecision, Values, L0_beta_0_does_not_read_c) {
  const Case product = in_parts(2, split, *kernel, with(steps, kProduct));
  Testbed testbed;
  for (const Storage& storage : {kAligned, kOdd}) {
    EXPECT_TRUE(testbed.run(kernel, product.stored(storage)));  // C is NaN.
    Gemm args = testbed.prepare(kernel, product.stored(storage));
    args.c = {};
    args.run(testbed.plan());
    EXPECT_TRUE(testbed.verify());
  }
}

VARIANT_TEST(kPrecision, Values, L0_nothing_to_multiply_scales_c) {
  Case product{
      .m = 201, .n = 35, .batches = 2, .beta = 2, .data = Data::kOnes, .steps = idle(steps)};
  product.steps.bias.constant = 1;
  const bool has_bias = steps.any() && has_steps(*kernel);
  Testbed testbed;
  for (const auto& [k, alpha] : {std::pair(0, 1.0), std::pair(100, 0.0)}) {
    product.k = k;
    product.alpha = alpha;
    for (const Plan& plan : {Plan(), Plan(kernel)}) {
      Gemm args = testbed.prepare(kernel, product);
      args.a.data = args.b.data = args.gate.data = nullptr;
      args.a_scale.data = args.b_scale.data = args.gate.scale = nullptr;
      args.run(plan);
      EXPECT_TRUE(gives(has_bias ? 7 : 6, testbed, *kernel));
    }
  }
}

VARIANT_TEST(kFamily, Values, L0_empty_product_writes_nothing) {
  const Case product{.m = 20, .n = 30, .k = 10, .batches = 2, .beta = 1, .steps = steps};
  Testbed testbed;
  for (const auto size : {&Gemm::m, &Gemm::n, &Gemm::batch_count}) {
    Gemm args = testbed.prepare(kernel, product);
    args.*size = 0;
    if (size == &Gemm::batch_count) args.groups = {args.groups.weights, 0, nullptr};
    EXPECT_EQ(tw_gemm(&args), TW_SUCCESS) << tw_last_error();
    EXPECT_EQ(tw_launch(&args, &testbed.plan()), TW_SUCCESS) << tw_last_error();
    EXPECT_TRUE(testbed.untouched());
  }
}

VARIANT_SPLIT_TEST(kPrecision, Values, L1_in_place_adds_c_once) {
  Testbed testbed;
  const int64_t k = kernel->accumulator == TW_F16 ? 2048 : 4096;  // f16 counts no further.
  const double half = tw_type_bits(kernel->d_type) == 8 ? 32 : static_cast<double>(k);
  const Case product{.m = 200,
                     .n = 300,
                     .k = k,
                     .alpha = half / static_cast<double>(k),
                     .beta = 1,
                     .in_place = true,
                     .data = Data::kOnes,
                     .steps = idle(steps)};
  const Gemm args = testbed.prepare(kernel, in_parts(4, split, *kernel, product));
  util::fill(testbed.operands().c, Distribution::constant(half));  // The reference's copy.
  util::fill(testbed.operands().d, Distribution::constant(half));
  args.run(testbed.plan());
  EXPECT_TRUE(gives(2 * half, testbed, *kernel));
}

// 4097 needs more bits than bf16 and f16 have. For integers, every split case shows as much.
VARIANT_SPLIT_TEST(kFloatPrecision, Values, L1_partial_sums_keep_their_precision) {
  if (util::is_integer(kernel->a_type)) skip("these kernels multiply only integers");
  if (kernel->accumulator == TW_F16) skip("sums in f16 cannot reach 4097");
  const int64_t half = 2L * tile_of(*kernel).k;
  const Case product{.m = 70, .n = 50, .k = 2 * half, .steps = idle(steps)};
  Testbed testbed;
  const Gemm args = testbed.prepare(kernel, in_parts(2, split, *kernel, product));
  const util::Operands matrices = testbed.operands();
  util::fill(matrices.a, Distribution::constant(64));
  util::fill(matrices.a.block(0, half - 1, product.m, 1), Distribution::constant(1));
  util::fill(matrices.b, Distribution::constant(0));
  for (const auto& [row, value] :
       {std::pair(0L, 64), std::pair(half - 1, 1), std::pair(half, -64)}) {
    util::fill(matrices.b.block(row, 0, 1, product.n), Distribution::constant(value));
  }
  ASSERT_EQ(args.select(testbed.plan()).split, split);
  args.run(testbed.plan());
  EXPECT_TRUE(gives(args.alpha.real, testbed, *kernel));
}

// For s32, alpha is 1.
PRECISION_SPLIT_TEST(Values, L1_alpha_and_beta_apply_once_to_the_whole_sum) {
  const Case product{
      .m = 201, .n = 99, .k = 1024, .batches = 2, .alpha = 0.125, .beta = -2, .data = Data::kOnes};
  Testbed testbed;
  for (const Storage& storage : {kAligned, kOdd}) {
    const Gemm args = testbed.prepare(kernel, in_parts(4, split, *kernel, product.stored(storage)));
    args.run(testbed.plan());
    const tw_type output = kernel->d_type;
    EXPECT_TRUE(
        all_equal(testbed.operands().d, output == TW_S32 ? 1018 : util::rounded(output, 122)));
    EXPECT_TRUE(testbed.verify());
  }
}

VARIANT_SPLIT_TEST(kFloatPrecision, Values, L1_nan_stays_in_its_row) {
  if (util::is_integer(kernel->a_type)) skip("these kernels multiply only integers");
  Case product = in_parts(2, split, *kernel, with(steps, kProduct));
  Testbed testbed;
  for (const tw_activation activation : {TW_RELU, TW_CLAMP}) {
    if (steps.any()) product.steps.activation = activation;
    const Gemm args = testbed.prepare(kernel, product);
    const util::Operands matrices = testbed.operands();
    util::fill(matrices.a.block(131, 70, 1, 1), Distribution::constant(NAN));
    args.run(testbed.plan());
    EXPECT_TRUE(has_formula(*kernel) || all_equal(matrices.d.block(131, 0, 1, kProduct.n), NAN));
    EXPECT_TRUE(testbed.verify());
  }
}

}  // namespace
}  // namespace tilewright::test
