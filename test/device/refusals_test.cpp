// A refused call names its cause, writes nothing, and leaves the library fit for the next.

#include <gmock/gmock.h>

#include "testbed/device_test.hpp"
#include "testbed/testbed.hpp"

namespace tilewright::test {
namespace {

const Case kProduct{.m = 150, .n = 150, .k = 150, .beta = 1};

void expect_refused(const tw_kernel* kernel, tw_status status, const std::string& argument,
                    void (*spoil)(Gemm& args, Plan& plan)) {
  SCOPED_TRACE(argument);
  Testbed testbed;
  Gemm args = testbed.prepare(kernel, kProduct);
  Plan plan = testbed.plan();
  spoil(args, plan);
  EXPECT_EQ(tw_launch(&args, &plan), status);
  EXPECT_THAT(tw_last_error(), testing::ContainsRegex("\\b" + argument + "\\b"));
  EXPECT_TRUE(testbed.untouched());
  EXPECT_TRUE(testbed.run(kernel, kProduct));
}

FAMILY_TEST(Refusals, L1_bad_arguments) {
  const auto expect_invalid = [&](const char* argument, void (*spoil)(Gemm&, Plan&)) {
    expect_refused(kernel, TW_INVALID_ARGUMENT, argument, spoil);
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
  expect_invalid("c.ld", [](Gemm& args, Plan&) { args.c.ld = 149; });
  expect_invalid("d.ld", [](Gemm& args, Plan&) { args.d.ld = 149; });
  expect_invalid("a.data", [](Gemm& args, Plan&) { args.a.data = nullptr; });
  expect_invalid("b.data", [](Gemm& args, Plan&) { args.b.data = nullptr; });
  expect_invalid("c.data", [](Gemm& args, Plan&) { args.c.data = nullptr; });
  expect_invalid("d.data", [](Gemm& args, Plan&) { args.d.data = nullptr; });
  expect_invalid("d shares an element with a",
                 [](Gemm& args, Plan&) { args.a.data = args.d.data; });
}

FAMILY_TEST(Refusals, L1_a_cluster_of_more_than_8) {
  expect_refused(kernel, TW_UNSUPPORTED, "split_count", [](Gemm&, Plan& plan) {
    plan.split = TW_SPLIT_CLUSTER;
    plan.split_count = 9;
  });
}

DEVICE_TEST(Refusals, L1_fewer_sms_than_a_cluster) {
  const auto clustered = [](const tw_kernel& k) { return k.cluster.m * k.cluster.n > 1; };
  expect_refused(runnable_kernels("kernel with a cluster", clustered).front(), TW_UNSUPPORTED,
                 "sm_limit", [](Gemm& args, Plan&) { args.sm_limit = 1; });
}

}  // namespace
}  // namespace tilewright::test
