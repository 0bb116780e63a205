// A refused call names its cause, writes nothing, and leaves the library fit for the next.

#include <gmock/gmock.h>

#include "device/support/with_variants.hpp"
#include "testbed/testbed.hpp"

namespace tilewright::test {
namespace {

const Case kProduct{.m = 150, .n = 150, .k = 150, .beta = 1};

void expect_refused(const tw_kernel* kernel, tw_status status, const std::string& argument,
                    void (*spoil)(Gemm& args, Plan& plan), const Steps& steps = {}) {
  SCOPED_TRACE(argument);
  Testbed testbed;
  Gemm args = testbed.prepare(kernel, with(steps, kProduct));
  Plan plan = testbed.plan();
  spoil(args, plan);
  EXPECT_EQ(tw_launch(&args, &plan), status);
  EXPECT_THAT(tw_last_error(), testing::ContainsRegex("\\b" + argument + "\\b"));
  EXPECT_TRUE(testbed.untouched());
  EXPECT_TRUE(testbed.run(kernel, with(steps, kProduct)));
}

VARIANT_TEST(kFamily, Refusals, L1_bad_arguments) {
  const auto expect_invalid = [&](const char* argument, void (*spoil)(Gemm&, Plan&)) {
    expect_refused(kernel, TW_INVALID_ARGUMENT, argument, spoil, steps);
  };
  expect_invalid("m", [](Gemm& args, Plan&) { args.m = -1; });
  expect_invalid("n", [](Gemm& args, Plan&) { args.n = -1; });
  expect_invalid("k", [](Gemm& args, Plan&) { args.k = -1; });
  expect_invalid("split_count", [](Gemm&, Plan& plan) { plan.split_count = -1; });
  expect_invalid("split", [](Gemm&, Plan& plan) { plan.split = static_cast<tw_split>(-1); });
  expect_invalid("TW_BATCH_INVARIANT", [](Gemm& args, Plan& plan) {
    args.determinism = TW_BATCH_INVARIANT;
    plan.split = TW_SPLIT_SERIAL;
  });
  expect_invalid("a.ld", [](Gemm& args, Plan&) { args.a.ld = 149; });
  expect_invalid("b.ld", [](Gemm& args, Plan&) { args.b.ld = 149; });
  expect_invalid("d.ld", [](Gemm& args, Plan&) { args.d.ld = 149; });
  expect_invalid("a.data", [](Gemm& args, Plan&) { args.a.data = nullptr; });
  expect_invalid("b.data", [](Gemm& args, Plan&) { args.b.data = nullptr; });
  expect_invalid("d.data", [](Gemm& args, Plan&) { args.d.data = nullptr; });
  expect_invalid("d shares an element with a",
                 [](Gemm& args, Plan&) { args.a.data = args.d.data; });
  expect_invalid("d shares an element with alpha.device",
                 [](Gemm& args, Plan&) { args.alpha = tw_on_device(args.d.data); });
  expect_invalid("workspace shares an element with b", [](Gemm& args, Plan&) {
    args.workspace = const_cast<void*>(args.b.data);
    args.workspace_bytes = 16;
  });
  if (is_gated(*kernel)) return;
  expect_invalid("c.ld", [](Gemm& args, Plan&) { args.c.ld = 149; });
  expect_invalid("c.data", [](Gemm& args, Plan&) { args.c.data = nullptr; });
}

// Every kernel is asked about products that were made for each of the others.
DEVICE_TEST(Refusals, L1_a_kernel_refuses_a_product_or_gets_it_right) {
  const Case plain{.m = 72, .n = 40, .k = 200};
  Case turned = plain.with_c().stored(kOdd).flipped();
  turned.a.conjugated = true;
  const std::vector<const tw_kernel*> all = every_runnable_kernel();
  Testbed testbed;
  for (const tw_kernel* model : one_of_each_signature(all)) {
    for (const Case& product : {plain, turned, with(all_steps(TW_RELU), in_batches(2, plain))}) {
      int served = 0;
      Gemm args = testbed.prepare(model, product);
      for (const tw_kernel* kernel : all) {
        const Plan plan(kernel);
        const tw_status said = tw_kernel_check(kernel, &args);
        ASSERT_EQ(tw_launch(&args, &plan), said) << kernel->name << ": " << tw_last_error();
        if (said != TW_SUCCESS) continue;
        ++served;
        EXPECT_TRUE(testbed.verify()) << kernel->name << ", with a product for " << model->name;
        args = testbed.prepare(model, product);
      }
      EXPECT_GT(served, 0) << model->name;
      EXPECT_TRUE(testbed.untouched());
    }
  }
}

FAMILY_TEST(Refusals, L1_a_cluster_of_more_than_8) {
  expect_refused(kernel, TW_UNSUPPORTED, "split_count", [](Gemm&, Plan& plan) {
    plan.split = TW_SPLIT_CLUSTER;
    plan.split_count = 9;
  });
}

DEVICE_TEST(Refusals, L1_what_a_skinny_kernel_lacks) {
  const tw_kernel* kernel = runnable_kernels("skinny kernel", is_skinny).front();
  expect_refused(kernel, TW_UNSUPPORTED, "serial",
                 [](Gemm&, Plan& plan) { plan.split = TW_SPLIT_SERIAL; });
  expect_refused(kernel, TW_UNSUPPORTED, "stream",
                 [](Gemm&, Plan& plan) { plan.split = TW_SPLIT_STREAM; });
  expect_refused(kernel, TW_INVALID_ARGUMENT, "tile_width",
                 [](Gemm&, Plan& plan) { plan.tile_width = 8; });
  expect_refused(kernel, TW_UNSUPPORTED, "TW_BATCH_INVARIANT",
                 [](Gemm& args, Plan&) { args.determinism = TW_BATCH_INVARIANT; });
}

DEVICE_TEST(Refusals, L1_fewer_sms_than_a_cluster) {
  const auto clustered = [](const tw_kernel& k) { return k.cluster.m * k.cluster.n > 1; };
  expect_refused(runnable_kernels("kernel with a cluster", clustered).front(), TW_UNSUPPORTED,
                 "sm_limit", [](Gemm& args, Plan&) { args.sm_limit = 1; });
}

DEVICE_TEST(Refusals, L1_a_gate_beside_the_tokens_or_with_c) {
  const tw_kernel* kernel = runnable_variants("gated kernel", is_gated).front();
  expect_refused(kernel, TW_UNSUPPORTED, "gate.weights",
                 [](Gemm& args, Plan&) { args.gate.weights = TW_OPERAND_B; });
  expect_refused(kernel, TW_UNSUPPORTED, is_grouped(*kernel) ? "groups.weights" : "gate.weights",
                 [](Gemm& args, Plan&) { args.order = TW_ROW_MAJOR; });
  expect_refused(kernel, TW_INVALID_ARGUMENT, "beta",
                 [](Gemm& args, Plan&) { args.beta = tw_real(1); });
}

DEVICE_TEST(Refusals, L1_block_scales_in_the_other_orientation) {
  expect_refused(runnable_variants("blockscale kernel", has_block_scales).front(), TW_UNSUPPORTED,
                 "128x128", [](Gemm& args, Plan&) { std::swap(args.a_scale, args.b_scale); });
}

DEVICE_TEST(Refusals, L1_groups_in_the_other_orientation_or_split) {
  const tw_kernel* kernel = runnable_variants("grouped kernel", is_grouped).front();
  expect_refused(kernel, TW_UNSUPPORTED, "groups.weights",
                 [](Gemm& args, Plan&) { args.groups.weights = TW_OPERAND_B; });
  expect_refused(kernel, TW_UNSUPPORTED, "op_b", [](Gemm& args, Plan&) { args.op_b = TW_OP_T; });
  expect_refused(kernel, TW_UNSUPPORTED, "splits?", [](Gemm&, Plan& plan) {
    plan.split = TW_SPLIT_SERIAL;
    plan.split_count = 2;
  });
}

DEVICE_TEST(Refusals, L1_a_kernel_without_the_variant) {
  const auto is_bare = [](const tw_kernel& k) {
    return !has_epilogue(k) && tw_type_bits(k.d_type) == 16;
  };
  expect_refused(runnable_kernels("16-bit kernel with no epilogue", is_bare).front(),
                 TW_UNSUPPORTED, "epi_fused", [](Gemm& args, Plan&) { args.activation = TW_RELU; });
}

}  // namespace
}  // namespace tilewright::test
