// Batches that share an operand, and so run as one product.

#include <gmock/gmock.h>

#include <cstdlib>

#include "device/support/with_variants.hpp"
#include "host/temporary_folder.hpp"
#include "testbed/new_process.hpp"

namespace tilewright::test {
namespace {

constexpr int64_t kBatches = 5;
constexpr Storage kShared{.shared = true};

// Each line runs on through all the batches.
Storage interleaved(int64_t length, int64_t lines) {
  const int64_t ld = kBatches * length;
  return {.pitch = Pitch::kPacked, .ld = ld, .gap = length - lines * ld};
}

// Values along `side` run on through the batches, and all others are shared.
Case with_steps_along(Span side, const Steps& steps, Case product) {
  product.batches = kBatches;
  product.steps = steps;
  for (const auto step : kValueSteps) {
    Values& values = product.steps.*step;
    values.storage = values.span == side ? kPacked : kShared;
  }
  product.inputs = {{.storage = kPacked}};
  return product;
}

Case sharing_a(const tw_kernel& kernel, Case product, const Steps& steps = {}) {
  product.a = kShared;
  product.b = kernel.op_b == TW_OP_T ? interleaved(product.n, product.k) : kPacked;
  product.c = product.d = kPacked;
  return with_steps_along(Span::kTokens, steps, product);
}

Case sharing_b(const tw_kernel& kernel, Case product, const Steps& steps) {
  product.a = kernel.op_a == TW_OP_N ? interleaved(product.m, product.k) : kPacked;
  product.b = kShared;
  product.c = product.d = interleaved(product.m, product.n);
  return with_steps_along(Span::kFeatures, steps, product);
}

bool is_folded(const Gemm& args, const Plan& plan) {
  return args.explain(plan).find(" batches") == std::string::npos;
}

// In both orders, with and without C, and with the kernel named and chosen.
void expect_right(const tw_kernel* kernel, const Case& product, bool folds) {
  Case automatic = in_place(product.with_c());
  automatic.automatic = true;
  Testbed testbed;
  for (const Case& each : {product, product.with_c().flipped(), in_workspace(automatic),
                           in_workspace(product.split_in(2, TW_SPLIT_PARALLEL))}) {
    EXPECT_TRUE(testbed.run(kernel, each));
    const Gemm args = testbed.prepare(kernel, each);
    if (!each.workspace) {
      EXPECT_EQ(tw_kernel_check(kernel, &args), TW_SUCCESS) << tw_last_error();
    }
    // Whether a formula's inputs fold depends on their spans.
    if (has_formula(*kernel)) continue;
    EXPECT_EQ(is_folded(args, testbed.plan()), folds) << testbed.description();
  }
}

VARIANT_TEST(kFamily, Fold, L0_batches_that_share_an_operand_are_one_product) {
  if (is_grouped(*kernel)) skip("groups have no batches");
  for (const Case& product : {Case{.m = 80, .n = 48, .k = 288}, Case{.m = 37, .n = 19, .k = 261},
                              Case{.m = 150, .n = 1, .k = 288}, Case{.m = 1, .n = 33, .k = 288}}) {
    expect_right(kernel, sharing_a(*kernel, product, steps), true);
    expect_right(kernel, sharing_b(*kernel, product, steps), !has_block_scales(*kernel));
  }
}

VARIANT_TEST(kFamily, Fold, L1_a_tensor_that_does_not_continue_keeps_the_batches) {
  if (is_grouped(*kernel)) skip("groups have no batches");
  const Case foldable = sharing_a(*kernel, {.m = 80, .n = 48, .k = 288}, steps);
  Case product = foldable;
  product.d.gap = 16;
  expect_right(kernel, product, false);
  if (!steps.any()) return;
  product = foldable;
  product.steps.weight_scale.storage = kPacked;
  expect_right(kernel, product, false);
}

GROUP_TEST(kFloatPrecision, Fold, L1_a_batch_invariant_call_keeps_its_bits) {
  if (is_skinny(*kernel)) skip("a skinny kernel is not batch-invariant");
  for (const int64_t n : {2, 40, 200}) {
    Case product = on_reals(sharing_a(*kernel, {.m = 300, .n = n, .k = 1000}));
    product.automatic = true;
    product.determinism = TW_BATCH_INVARIANT;
    Testbed folded;
    Testbed as_given;
    const Gemm one = folded.prepare(kernel, product);
    product.d.gap = 16;
    const Gemm batch = as_given.prepare(kernel, product);
    ASSERT_TRUE(is_folded(one, Plan()));
    ASSERT_FALSE(is_folded(batch, Plan()));
    one.run();
    batch.run();
    EXPECT_TRUE(same_elements(folded.operands().d, as_given.operands().d));
    EXPECT_TRUE(folded.verify());
  }
}

DEVICE_TEST(Fold, L1_the_one_product_is_recorded) {
  const tw_kernel* kernel = runnable_kernels().back();
  expect_in_new_process([&] {
    const TemporaryFolder folder;
    setenv("TILEWRIGHT_RECORD", folder.path("calls.csv").c_str(), 1);
    const testing::AssertionResult ran =
        Testbed().run(kernel, sharing_a(*kernel, {.m = 80, .n = 48, .k = 288}));
    const std::string text = folder.read("calls.csv");
    const bool is_one = text.find("\n80,240,288,") != std::string::npos &&
                        text.find(",column,1,") != std::string::npos;
    return ran ? testing::AssertionResult(is_one) << text : ran;
  });
}

}  // namespace
}  // namespace tilewright::test
