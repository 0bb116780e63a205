// Scratch memory that the caller gives, or withholds.

#include <gmock/gmock.h>

#include "device/support/support.hpp"
#include "device/support/with_variants.hpp"
#include "testbed/testbed.hpp"

namespace tilewright::test {
namespace {

const Case kUnaligned = Case{.m = 3001, .n = 2999, .k = 257, .beta = 1}.stored(kOdd);

// An allocator that has one piece of memory, and notes what it is asked for.
struct Lender {
  tw_allocator allocator() {
    const auto allocate = [](void* context, size_t bytes) {
      auto& self = *static_cast<Lender*>(context);
      self.asked.push_back(bytes);
      return bytes <= self.most ? self.memory : nullptr;
    };
    return {allocate, this};
  }

  void* memory = nullptr;
  std::vector<size_t> asked;
  size_t most = SIZE_MAX;
};

SPLIT_TEST(Workspace, L1_an_allocator_is_asked_once_for_what_the_plan_needs) {
  Testbed testbed;
  Gemm args = testbed.prepare(kernel, in_parts(2, split, *kernel, kUnaligned));
  const size_t needed = args.select(testbed.plan()).workspace_bytes;
  Gemm with_workspace = args;
  testbed.lend_workspace(with_workspace, needed);
  Lender lender{with_workspace.workspace, {}};
  args.allocator = lender.allocator();
  EXPECT_EQ(args.select(testbed.plan()).workspace_bytes, needed);
  args.run(testbed.plan());
  EXPECT_TRUE(testbed.verify());
  EXPECT_EQ(lender.asked, std::vector<size_t>(needed > 0 ? 1 : 0, needed));
}

DEVICE_TEST(Workspace, L1_nothing_is_queued_if_an_allocator_fails) {
  Testbed testbed;
  Gemm args = testbed.prepare(repacking_kernel(), kUnaligned);
  Lender lender;
  args.allocator = lender.allocator();
  EXPECT_EQ(tw_launch(&args, &testbed.plan()), TW_OUT_OF_MEMORY);
  EXPECT_THAT(tw_last_error(), testing::StartsWith("allocator.allocate gave null"));
  lender.memory = reinterpret_cast<void*>(4104);
  EXPECT_EQ(tw_launch(&args, &testbed.plan()), TW_INVALID_ARGUMENT);
  EXPECT_THAT(tw_last_error(), testing::HasSubstr("not aligned to 16 bytes"));
  EXPECT_TRUE(testbed.untouched());
}

DEVICE_TEST(Workspace, L1_an_allocator_that_has_too_little_is_asked_for_less) {
  Testbed testbed;
  Gemm args = testbed.prepare(repacking_kernel(), kUnaligned);
  Gemm with_workspace = args;
  testbed.lend_workspace(with_workspace, 1'000'000);
  Lender lender{with_workspace.workspace, {}, with_workspace.workspace_bytes};
  args.allocator = lender.allocator();
  args.run(testbed.plan());
  EXPECT_TRUE(testbed.verify());
  EXPECT_THAT(lender.asked,
              testing::ElementsAre(testing::Gt(lender.most), testing::Le(lender.most)));
}

DEVICE_TEST(Workspace, L1_an_allocator_that_has_the_least_panel_is_enough) {
  Testbed testbed;
  Gemm args = testbed.prepare(repacking_kernel(), Case{.m = 500, .n = 500, .k = 257}.stored(kOdd));
  Gemm least = args;
  least.scratch = TW_SCRATCH_CALLER;
  for (Plan plan; tw_select(&least, &testbed.plan(), &plan) != TW_SUCCESS;)
    least.workspace_bytes += 4096;
  testbed.lend_workspace(least, least.workspace_bytes);
  Lender lender{least.workspace, {}, least.workspace_bytes};
  args.allocator = lender.allocator();
  args.run(testbed.plan());
  EXPECT_TRUE(testbed.verify());
}

DEVICE_TEST(Workspace, L1_an_allocator_takes_only_the_place_of_the_pool) {
  Testbed testbed;
  Gemm args = testbed.prepare(repacking_kernel(), kUnaligned);
  Lender lender;
  args.allocator = lender.allocator();
  args.scratch = TW_SCRATCH_NONE;
  EXPECT_EQ(tw_launch(&args, &testbed.plan()), TW_WORKSPACE_TOO_SMALL);
  testbed.lend_workspace(args, 400'000);
  args.run(testbed.plan());
  EXPECT_TRUE(testbed.verify());
  EXPECT_THAT(lender.asked, testing::IsEmpty());
}

SPLIT_TEST(Workspace, L1_the_size_that_select_gives_is_enough) {
  Case product = in_parts(2, split, *kernel, kUnaligned);
  product.workspace = true;
  EXPECT_TRUE(Testbed().run(kernel, product));
}

// The copies of A and B fit only in panels, which share the partial sums and their counters.
DEVICE_TEST(Workspace, L1_panels_of_a_repacked_operand_are_split) {
  const tw_kernel* kernel = repacking_kernel();
  const Case product =
      Case{.m = 11L * tile_of(*kernel).m - 3, .n = 5, .k = 20011, .beta = 1}.stored(kOdd);
  Testbed testbed;
  for (const tw_split split : splits_in_scratch(*kernel)) {
    Gemm args = testbed.prepare(kernel, product.split_in(2, split));
    testbed.lend_workspace(args, testbed.operands().a.layout.bytes() / 128 * 112);
    args.run(testbed.plan());
    EXPECT_TRUE(testbed.verify());
  }
}

DEVICE_TEST(Workspace, L1_automatic_selection_fits_a_small_one) {
  constexpr size_t kBytes = 400'000;  // An eighth of A and B, or less.
  Case in_place = kUnaligned;
  in_place.in_place = true;
  Case batched = Case{.m = 201, .n = 301, .k = 257, .batches = 13, .beta = 1}.stored(kOdd);
  batched.order = TW_ROW_MAJOR;
  Case only_b = kUnaligned;
  only_b.a = only_b.d = kAligned;

  Testbed testbed;
  for (Case product : {kUnaligned, in_place, batched, only_b}) {
    product.automatic = true;
    for (const tw_algorithm algorithm : {TW_ALGORITHM_AUTO, TW_ALGORITHM_TILED}) {
      product.algorithm = algorithm;
      Gemm args = testbed.prepare(repacking_kernel(), product);
      testbed.lend_workspace(args, kBytes);
      EXPECT_LE(args.select(testbed.plan()).workspace_bytes, kBytes);
      args.run(testbed.plan());
      EXPECT_TRUE(testbed.verify());
    }
  }
}

void expect_a_long_k_fits(tw_algorithm algorithm) {
  const auto wanted = [&](const tw_kernel& k) {
    return k.any_layout != 0 && k.algorithm == algorithm;
  };
  const auto kernels = runnable_kernels(
      tw_algorithm_name(algorithm) + std::string(" kernel for any layout"), wanted);
  Testbed testbed;
  for (const tw_kernel* kernel : {kernels.front(), kernels.back()}) {
    for (const int64_t bytes : {256 * kMiB, kMiB}) {
      const Storage turned{.turned = true};
      Gemm args = testbed.prepare(kernel, {.m = 32,
                                           .n = 32,
                                           .k = 1720328,
                                           .a = turned,
                                           .b = turned,
                                           .automatic = true,
                                           .algorithm = algorithm});
      testbed.lend_workspace(args, bytes);
      args.run(testbed.plan());
      EXPECT_TRUE(testbed.verify());
    }
  }
}

DEVICE_TEST(Workspace, L1_tiled_selection_fits_a_long_k_into_any) {
  expect_a_long_k_fits(TW_ALGORITHM_TILED);
}

DEVICE_TEST(Workspace, L1_skinny_selection_fits_a_long_k_into_any) {
  expect_a_long_k_fits(TW_ALGORITHM_SKINNY);
}

DEVICE_TEST(Workspace, L1_a_forced_plan_fails_for_lack_of_it) {
  Testbed testbed;
  Gemm args = testbed.prepare(repacking_kernel(), kUnaligned);
  args.scratch = TW_SCRATCH_NONE;
  EXPECT_EQ(tw_launch(&args, &testbed.plan()), TW_WORKSPACE_TOO_SMALL);

  testbed.lend_workspace(args, 16);
  EXPECT_EQ(tw_launch(&args, &testbed.plan()), TW_WORKSPACE_TOO_SMALL);
  EXPECT_THAT(tw_last_error(), testing::HasSubstr("workspace"));
  EXPECT_TRUE(testbed.untouched());
  EXPECT_TRUE(testbed.run(repacking_kernel(), kUnaligned));
}

VARIANT_TEST(kFamily, Workspace, L1_a_forced_split_fails_for_lack_of_it) {
  if (is_grouped(*kernel)) skip("groups never split k");
  Testbed testbed;
  for (const tw_split split : splits_in_scratch(*kernel)) {
    const Case product = in_parts(
        4, split, *kernel, {.m = 301, .n = 203, .k = 16L * tile_of(*kernel).k, .steps = steps});
    Gemm args = testbed.prepare(kernel, product);
    const size_t needed = args.select(testbed.plan()).workspace_bytes;
    testbed.lend_workspace(args, needed - 2);
    EXPECT_EQ(tw_launch(&args, &testbed.plan()), TW_WORKSPACE_TOO_SMALL);
    EXPECT_THAT(tw_last_error(),
                testing::HasSubstr("workspace of at least " + std::to_string(needed)));
    EXPECT_TRUE(testbed.untouched());
    EXPECT_TRUE(testbed.run(kernel, product));
  }
}

PRECISION_TEST(Workspace, L1_none_is_needed_if_a_and_b_are_aligned) {
  if (needs_scratch(*kernel)) skip("this kernel always copies its operands");
  const bool needs_whole_bytes = kernel->a_type == TW_B1 && kernel->math == TW_MATH_WGMMA;
  const int64_t k = needs_whole_bytes ? 104 : 99;
  Testbed testbed;
  Gemm args =
      testbed.prepare(kernel, {.m = 301, .n = 203, .k = k, .beta = 1, .c = kOdd, .d = kOdd});
  args.scratch = TW_SCRATCH_NONE;
  EXPECT_EQ(args.select(testbed.plan()).workspace_bytes, 0U);
  args.run(testbed.plan());
  EXPECT_TRUE(testbed.verify());
}

}  // namespace
}  // namespace tilewright::test
