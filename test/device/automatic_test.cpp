// Calls that leave the plan to the library, and what they promise.

#include <span>
#include <string_view>

#include "testbed/cases/case_parts.hpp"
#include "testbed/device_test.hpp"
#include "testbed/testbed.hpp"
#include "testbed/variants.hpp"

namespace tilewright::test {
namespace {

enum class Tokens { kAlongM, kAlongN };

// The part of a product that belongs to some of its tokens.
Gemm narrowed(Gemm args, Tokens side, int64_t first, int64_t count) {
  const bool along_m = side == Tokens::kAlongM;
  const int64_t row = along_m ? first : 0;
  const int64_t column = along_m ? 0 : first;
  const util::Operands whole = util::operands_of(args);
  (along_m ? args.m : args.n) = count;
  args.a = whole.a.block(row, 0, args.m, args.k).input();
  args.b = whole.b.block(0, column, args.k, args.n).input();
  args.c = whole.c.block(row, column, args.m, args.n).input();
  args.d = whole.d.block(row, column, args.m, args.n).output();
  return args;
}

// Moves on to those of a later column. The case must give `ld`, and block scales along k.
void skip_columns(tw_values& values, tw_span span, int64_t count) {
  const bool has_lines = span == TW_PER_ELEMENT || span == TW_PER_1X128;
  if (!has_lines && span != TW_PER_COLUMN) return;
  const int64_t skipped = count * (has_lines ? values.ld : 1);
  values.data =
      static_cast<const std::byte*>(values.data) + skipped * tw_type_bits(values.type) / 8;
}

// Likewise for all the values of a call. Its inputs then lie in `inputs`.
void skip_columns(Gemm& args, std::vector<tw_input>& inputs, int64_t count) {
  skip_columns(args.b_scale, args.b_scale.span, count);
  if (args.input_count == 0) return;
  const tw_epilogue& formula = *tw_epilogue_find(args.epilogue);
  inputs.assign(args.inputs, args.inputs + args.input_count);
  for (tw_input& input : inputs) {
    for (const auto& [name, span] : std::span(formula.inputs, formula.input_count)) {
      if (std::string_view(name) == input.name) skip_columns(input.values, span, count);
    }
  }
  args.inputs = inputs.data();
}

// Steps, and kernels that cannot do without their variants, need the tokens along n. The few tokens
// would go to a skinny kernel, if that were allowed.
void expect_batch_invariance(Tokens side, const std::vector<const tw_kernel*>& candidates,
                             const Steps& steps = {}) {
  constexpr int32_t kTokens = 1030;
  // Few tokens of this product would be split, if that were allowed.
  Case product{.m = 264,
               .n = 264,
               .k = 2100,
               .alpha = 0.7,
               .beta = -1.3,
               .data = Data::kReals,
               .automatic = true,
               .steps = steps,
               .ends = {0, kTokens}};
  (side == Tokens::kAlongM ? product.m : product.n) = kTokens;
  Testbed all;
  Testbed some;
  std::vector<tw_input> inputs;
  for (const tw_kernel* kernel : one_of_each_signature(candidates)) {
    Gemm together = all.prepare(kernel, product);
    together.determinism = TW_BATCH_INVARIANT;
    together.run();
    for (const bool aligned : {true, false}) {
      for (const int64_t count : {1, 2, 7, 8, 16, 17, 33, 64, 100, 129, 256, 513}) {
        const int64_t first = aligned ? 0 : kTokens - count;  // Elsewhere in its tile, too.
        Gemm few = narrowed(some.prepare(kernel, product.stored(aligned ? kAligned : kOdd)), side,
                            first, count);
        skip_columns(few, inputs, first);
        few.determinism = TW_BATCH_INVARIANT;
        few.run();
        EXPECT_TRUE(same_elements(util::operands_of(few).d,
                                  util::operands_of(narrowed(together, side, first, count)).d))
            << "from token " << first << ", " << few.explain() << "against " << together.explain();
      }
    }
    EXPECT_TRUE(all.verify()) << together.explain();
  }
}

DEVICE_TEST(Automatic, L1_batch_invariance_with_tokens_along_m) {
  expect_batch_invariance(Tokens::kAlongM, runnable_kernels("tiled kernel", is_tiled));
}

DEVICE_TEST(Automatic, L1_batch_invariance_with_tokens_along_n) {
  expect_batch_invariance(Tokens::kAlongN, runnable_kernels("tiled kernel", is_tiled));
}

DEVICE_TEST(Automatic, L1_batch_invariance_with_epilogues_block_scales_and_groups) {
  const auto wanted = [](const tw_kernel& k) { return has_variants(k) && is_tiled(k); };
  expect_batch_invariance(Tokens::kAlongN, runnable_variants("tiled kernel with variants", wanted),
                          all_steps(TW_GELU));
}

// The kernel's types and arithmetic are served, and never with less precision than was asked for.
PRECISION_TEST(Automatic, L1_every_type_is_served) {
  Case by_pointers = Case{.m = 130, .n = 70, .k = 200, .batches = 5}.with_c().stored(kOdd);
  by_pointers.pointers = true;
  std::vector<Case> cases = {
      Case{.m = 1, .n = 1, .k = 1},
      Case{.m = 1024, .n = 768, .k = 512}.stored(kPacked),
      Case{.m = 2000, .n = 5, .k = 3001, .data = Data::kReals}.with_c(),
      Case{.m = 515, .n = 389, .k = 301, .b = {.conjugated = true}, .order = TW_ROW_MAJOR}.stored(
          kOdd),
      by_pointers,
      Case{.k = 30'011}.stored(kPacked),
      Case{.m = 3, .n = 3, .k = 3, .batches = 5003}.stored(kPacked)};
  if (kernel->any_layout != 0) {
    cases.push_back({.m = 515, .n = 389, .k = 301, .a = {.turned = true}});
    cases.push_back({.m = 512, .n = 384, .k = 320, .a = {.turned = true}, .b = {.turned = true}});
  }
  Testbed testbed;
  for (Case& product : cases) {
    product.automatic = true;
    EXPECT_TRUE(testbed.run(kernel, product));
    const Gemm args = arguments_of(*kernel, product);
    const tw_kernel& chosen = *args.select().kernel;
    const bool may_be_better = kernel->arithmetic != TW_ARITHMETIC_AND;
    EXPECT_EQ(chosen.a_type, kernel->a_type) << args.explain();
    EXPECT_EQ(chosen.accumulator, kernel->accumulator) << args.explain();
    EXPECT_TRUE(chosen.arithmetic == kernel->arithmetic ||
                (may_be_better && chosen.arithmetic == TW_ARITHMETIC_DEFAULT))
        << args.explain();
  }
}

// Whether only wgmma kernels serve this kernel's products of b1. They mask a last byte in a copy.
bool all_take_whole_bytes(const tw_kernel& kernel) {
  const Gemm args = arguments_of(kernel, {});
  return kernel.a_type == TW_B1 && std::ranges::all_of(runnable_kernels(), [&](const tw_kernel* k) {
           return k->math == TW_MATH_WGMMA || tw_kernel_serves(k, &args) != TW_SUCCESS;
         });
}

DEVICE_TEST(Automatic, L1_shapes_that_invite_a_split_are_right_with_any_scratch) {
  Testbed testbed;
  for (const tw_kernel* kernel : one_of_each_signature(runnable_kernels())) {
    for (Case product :
         {Case{.m = 2048, .n = 8, .k = 4096}, Case{.m = 3, .n = 1000, .k = 3000, .beta = 1},
          Case{.m = 70, .n = 90, .k = 9001, .batches = 2}}) {
      product.automatic = true;
      product.algorithm = kernel->algorithm;
      for (const tw_scratch scratch : {TW_SCRATCH_DEFAULT, TW_SCRATCH_NONE}) {
        const bool must_copy =
            needs_scratch(*kernel) || (product.k % 8 != 0 && all_take_whole_bytes(*kernel));
        if (scratch == TW_SCRATCH_NONE && must_copy) continue;
        Gemm args = testbed.prepare(kernel, product);
        args.scratch = scratch;
        args.run(testbed.plan());
        EXPECT_TRUE(testbed.verify()) << args.explain(testbed.plan());
      }
    }
  }
}

DEVICE_TEST(Automatic, L1_unaligned_operands_reach_tensor_cores_without_scratch) {
  const auto is_unaligned = [](const tw_kernel& k) {
    return k.math == TW_MATH_WGMMA && k.alignment < 16;
  };
  const Plan tiled = plan_of(nullptr, {.automatic = true, .algorithm = TW_ALGORITHM_TILED});
  Testbed testbed;
  for (const tw_kernel* kernel : runnable_kernels("unaligned wgmma kernel", is_unaligned)) {
    for (const Case& product :
         {Case{.m = 515, .n = 389, .k = 301, .beta = 1}.stored(kOdd),
          Case{.m = 512, .n = 384, .k = 320, .a = {.offset = 1}},
          Case{.m = 512, .n = 384, .k = 320, .b = kOdd, .order = TW_ROW_MAJOR}}) {
      Gemm args = testbed.prepare(kernel, product);
      args.scratch = TW_SCRATCH_NONE;
      const Plan chosen = args.select(tiled);
      EXPECT_NE(chosen.kernel->math, TW_MATH_SIMT) << args.explain(tiled);
      EXPECT_EQ(chosen.workspace_bytes, 0U);
      args.run(tiled);
      EXPECT_TRUE(testbed.verify()) << args.explain(tiled);
    }
  }
}

}  // namespace
}  // namespace tilewright::test
