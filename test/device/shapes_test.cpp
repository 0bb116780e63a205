// Sizes, strides and addresses that GEMM libraries get wrong.

#include "device/support/support.hpp"
#include "device/support/with_variants.hpp"
#include "testbed/testbed.hpp"
#include "tilewright/util/fill.hpp"
#include "tilewright/util/reference.hpp"

namespace tilewright::test {
namespace {

using util::Distribution;
using util::MatrixView;

constexpr size_t kSpareBytes = size_t{1} << 30;

// Skips the test unless the GPU has the memory. A fresh testbed gives it back afterwards.
testing::AssertionResult run_large(const tw_kernel* kernel, const Case& product) {
  const auto [a, b, c, d] = util::operands_of(arguments_of(*kernel, fitted(*kernel, product)));
  require_memory(a.layout.bytes() * rows_per_feature(*kernel) + b.layout.bytes() +
                 c.layout.bytes() + d.layout.bytes() + kSpareBytes);
  return Testbed().run(kernel, product);
}

// The step of an LU factorisation that subtracts two panels' product from the rest.
Gemm trailing_update(const tw_kernel& kernel, const MatrixView& matrix, int64_t done) {
  const int64_t rest = matrix.layout.rows - done;
  const MatrixView left = matrix.block(done, 0, rest, done);
  const MatrixView top = matrix.block(0, done, done, rest);
  const MatrixView corner = matrix.block(done, done, rest, rest);
  Gemm args = arguments_of(kernel, {.m = rest, .n = rest, .k = done, .alpha = -1, .beta = 1});
  args.a = (kernel.op_a == TW_OP_N ? left : top).input();
  args.b = (kernel.op_b == TW_OP_N ? top : left).input();
  args.c = corner.input();
  args.d = corner.output();
  return args;
}

DEVICE_TEST(Shapes, L1_odd_sizes_in_every_layout) {
  Testbed testbed;
  for (const tw_kernel* kernel : runnable_kernels()) {
    for (const tw_order order : {TW_COLUMN_MAJOR, TW_ROW_MAJOR}) {
      const Case product{.m = 2,
                         .n = 4,
                         .k = 3,
                         .order = order,
                         .automatic = true,
                         .algorithm = kernel->algorithm};
      EXPECT_TRUE(testbed.run(kernel, product.stored(kPacked))) << kernel->name;
    }
  }
}

// What the library learnt from the aligned call must not be applied to the others.
VARIANT_TEST(kPrecision, Shapes, L1_pointers_move_after_an_aligned_call) {
  Case aligned{.m = 256, .n = 384, .k = 128, .beta = 1, .automatic = true, .steps = steps};
  // Only automatic plans are cached, so it is the shape that must ask for such a kernel.
  if (is_skinny(*kernel))
    aligned =
        in_batches(999, with(steps, {.m = 16, .n = 2, .k = 16, .beta = 1, .automatic = true}));
  std::vector<Case> cases;
  for (const auto matrix : {&Case::a, &Case::b, &Case::c, &Case::d}) {
    (cases.emplace_back(aligned).*matrix).offset = 1;
  }
  if (steps.any()) {
    for (const auto step : kValueSteps)
      (cases.emplace_back(aligned).steps.*step).storage.offset = 1;
    cases.emplace_back(aligned).inputs = {{.storage = {.offset = 1}}, true};
    cases.emplace_back(aligned).gate = Gate::kMisaligned;
  }
  Testbed testbed;
  for (const Case& moved : cases) {
    EXPECT_TRUE(testbed.run(kernel, aligned));
    EXPECT_TRUE(testbed.run(kernel, moved));
  }
}

VARIANT_TEST(kPrecision, Shapes, L1_corners_of_larger_buffers) {
  constexpr Storage kCorner{.ld = 1024};
  Case product{.m = 512, .n = 512, .k = 512, .beta = 1, .steps = steps};
  product.inputs = {{.storage = kCorner}};
  EXPECT_TRUE(Testbed().run(kernel, product.stored(kCorner)));
}

DEVICE_TEST(Shapes, L1_operands_are_blocks_of_one_buffer) {
  const auto has_one_type = [](const tw_kernel& k) {
    return k.a_type == k.d_type && k.b_type == k.d_type;
  };
  for (const tw_kernel* kernel : runnable_kernels("kernel of one type", has_one_type)) {
    const util::DeviceMatrix got({kernel->d_type, 1001, 1001});
    const util::DeviceMatrix expected(got.layout);
    util::fill(got, Distribution::integers(-3, 3));
    util::fill(expected, Distribution::integers(-3, 3));
    trailing_update(*kernel, got, 333).run(Plan(kernel));
    util::reference_gemm(trailing_update(*kernel, expected, 333));
    EXPECT_TRUE(same_elements(got, expected)) << kernel->name;
  }
}

DEVICE_TEST(Shapes, L1_tail_of_k_stops_before_the_padding) {
  const Case product{.m = 40, .n = 48, .k = 33, .data = Data::kOnes, .steps = kUnitBlockScales};
  Testbed testbed;
  for (const tw_kernel* kernel : every_runnable_kernel()) {
    testbed.prepare(kernel, product.stored({.ld = 64})).run(testbed.plan());
    EXPECT_TRUE(gives(util::rounded(kernel->d_type, 33), testbed, *kernel));
  }
}

VARIANT_TEST(kFamily, Shapes, L1_odd_tile_counts_over_several_waves) {
  Testbed testbed;
  for (const auto& [tiles, batches] :
       {std::pair(19L, 1L), std::pair(3L, 41L), std::pair(1L, 301L)}) {
    EXPECT_TRUE(testbed.run(kernel, {.m = tiles * tile_of(*kernel).m,
                                     .n = tiles * tile_of(*kernel).n,
                                     .k = 2L * tile_of(*kernel).k,
                                     .batches = batches,
                                     .steps = steps}));
  }
}

VARIANT_TEST(kFamily, Shapes, L2_more_elements_than_32_bits_count) {
  Case product{.m = 65544, .n = 65544, .k = 16, .steps = steps};
  product.inputs = {.matrices_are_d = true};
  Case unaligned = product;
  unaligned.d = kOdd;
  EXPECT_TRUE(run_large(kernel, product));
  EXPECT_TRUE(run_large(kernel, unaligned));
}

VARIANT_TEST(kFamily, Shapes, L2_offsets_past_32_bits) {
  constexpr int64_t kFar = int64_t{1} << 32;
  for (const auto matrix : {&Case::a, &Case::b, &Case::c, &Case::d}) {
    for (const int64_t misalignment : {0, 1}) {
      Case batched{.m = 66, .n = 66, .k = 66, .batches = 2, .beta = 1, .steps = steps};
      batched.ends = {30, 66};
      Case single = batched;
      (batched.*matrix).gap = kFar + misalignment;
      single.batches = 1;
      (single.*matrix).ld = kFar / 64 + misalignment;
      EXPECT_TRUE(run_large(kernel, batched));
      EXPECT_TRUE(run_large(kernel, single));
    }
  }
}

VARIANT_TEST(kFamily, Shapes, L2_more_batches_than_a_grid_is_high) {
  for (const int64_t batches : {65535, 65536, 65537}) {
    Case product{.m = 16, .n = 16, .k = 8, .batches = batches, .steps = steps};
    product.ends.assign(batches, 9);  // With groups, the first and the last have tokens.
    product.ends.back() = 16;
    EXPECT_TRUE(run_large(kernel, product.stored(kPacked)));
    EXPECT_TRUE(run_large(kernel, product.with_c().stored(kOdd)));
    product.pointers = true;
    EXPECT_TRUE(run_large(kernel, product.with_c().stored(kOdd)));
  }
}

VARIANT_TEST(kFamily, Shapes, L2_one_very_long_side) {
  constexpr int64_t kTiles = 65536;
  for (const Storage& storage : {kAligned, kOdd}) {
    for (const Case& product : {Case{.m = kTiles * tile_of(*kernel).m + 1, .n = 3, .k = 5},
                                Case{.m = 3, .n = kTiles * tile_of(*kernel).n + 1, .k = 5},
                                Case{.m = 3, .n = 5, .k = (1 << 20) + 1}}) {
      EXPECT_TRUE(run_large(kernel, with(steps, product.stored(storage))));
    }
  }
}

}  // namespace
}  // namespace tilewright::test
