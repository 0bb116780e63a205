// Which kernels may serve a call: by arithmetic, by layout, and by the code that was built.

#include <vector>

#include "host/fakes.hpp"
#include "runtime/families/family.hpp"

namespace tilewright::test {
namespace {

using namespace fake;

using Library = std::vector<const KernelEntry*>;

KernelEntry variant(KernelEntry entry, const char* name, tw_type input,
                    tw_arithmetic arithmetic = TW_ARITHMETIC_DEFAULT) {
  tw_kernel& kernel = entry.description;
  kernel.name = name;
  kernel.a_type = kernel.b_type = input;
  kernel.accumulator = facts_of(input).accumulator;
  kernel.d_type = facts_of(input).output;
  kernel.arithmetic = arithmetic;
  kernel.any_layout = kernel.math == TW_MATH_WGMMA ? 1 : 0;
  kernel.alignment = std::max(kernel.alignment, facts_of(input).bits / 8);
  return entry;
}

KernelEntry built_for(int target, bool has_ptx) {
  KernelEntry entry = kSimt;
  entry.description.target = target;
  entry.description.has_ptx = has_ptx ? 1 : 0;
  return entry;
}

Gemm call_with(tw_type input, tw_arithmetic arithmetic = TW_ARITHMETIC_DEFAULT) {
  Gemm args = typed(input, call(4096, 4096, 4096));
  args.arithmetic = arithmetic;
  return args;
}

Library candidates_of(const Gemm& args, const Library& library, const Device& device = h100()) {
  return Candidates(Candidates::Key(problem_of(args)), device, library).kernels;
}

std::string selecting(const Gemm& args, const Library& library, const Device& device = h100(),
                      const KernelEntry* named = nullptr) {
  return outcome_of([&] { select_among(library, problem_of(args), {.entry = named}, device); });
}

TEST(Matching, ALessExactKernelServesOnlyACallThatAllowsIt) {
  const KernelEntry exact = variant(kWide, "exact", TW_E4M3);
  const KernelEntry fast = variant(kWide, "fast", TW_E4M3, TW_ARITHMETIC_FASTACC);
  const Library both = {&exact, &fast};
  EXPECT_EQ(candidates_of(call_with(TW_E4M3), both), Library{&exact});
  EXPECT_EQ(candidates_of(call_with(TW_E4M3, TW_ARITHMETIC_FASTACC), both), both);
  EXPECT_THAT(selecting(call_with(TW_E4M3), both, h100(), &fast),
              fails_with(TW_UNSUPPORTED, "arithmetic is default, and that of fast is fastacc"));
}

TEST(Matching, AndAndXorNeverStandForEachOther) {
  const KernelEntry differ = variant(kSimt, "xor", TW_B1);
  const KernelEntry both = variant(kSimt, "and", TW_B1, TW_ARITHMETIC_AND);
  const Gemm args = call_with(TW_B1, TW_ARITHMETIC_AND);
  EXPECT_EQ(candidates_of(call_with(TW_B1), {&both, &differ}), Library{&differ});
  EXPECT_EQ(candidates_of(args, {&both, &differ}), Library{&both});
  EXPECT_THAT(selecting(args, {&differ}), fails_with(TW_NO_KERNEL, "--kernels b1_s32_s32_tn_and"));
}

TEST(Matching, AKernelForAnyLayoutIsChargedForItsRepack) {
  const KernelEntry any = variant(kSmall, "any", TW_BF16);
  KernelEntry own = variant(kSmall, "own", TW_BF16);
  own.description.any_layout = 0;
  own.description.op_a = TW_OP_N;
  Gemm args = call(4096, 64, 4096);
  args.op_a = TW_OP_N;
  const Problem problem = problem_of(args);
  EXPECT_EQ(select_among(Library{&any, &own}, problem, {}).entry, &own);
  EXPECT_EQ(select_among(Library{&any}, problem, {}).panel.a_bytes, 2U * 4096 * 4096);
  EXPECT_THAT(selecting(with_scratch(0, by_rows(args)), {&any}),
              fails_with(TW_NO_KERNEL, "b must be transposed", "allow more"));
}

TEST(Matching, F32LeavesTheTensorCoresWhereThereIsNoScratch) {
  const KernelEntry plain = variant(kSimt, "plain", TW_F32);
  const KernelEntry parts = variant(kWide, "parts", TW_F32, TW_ARITHMETIC_TF32X3);
  const Library both = {&parts, &plain};
  const Gemm args = call_with(TW_F32, TW_ARITHMETIC_TF32X3);
  EXPECT_EQ(select_among(both, problem_of(args), {}).entry, &parts);
  EXPECT_EQ(select_among(both, problem_of(with_scratch(0, args)), {}).entry, &plain);
  EXPECT_THAT(selecting(with_scratch(0, args), {&parts}),
              fails_with(TW_NO_KERNEL, "tf32 parts", "'*_simt_f32_f32_f32_tn_*'"));
}

TEST(Matching, ARefusalNamesTheFilterOrTheGpuThatIsNeeded) {
  Gemm args = call_with(TW_E4M3);
  args.b.type = TW_E5M2;
  args.op_b = TW_OP_T;
  EXPECT_THAT(selecting(args, {&kWide}),
              fails_with(TW_NO_KERNEL, "--arch 90 --kernels e4m3xe5m2_f32_bf16_tt"));
  EXPECT_THAT(selecting(args, {&kWide}, small_gpu(86)),
              fails_with(TW_NO_KERNEL, "needs sm_89 or later, and this GPU is sm_86"));
}

TEST(Matching, PtxRunsOnLaterGpusAndTheNewestBuildIsTaken) {
  const KernelEntry ptx_70 = built_for(70, true);
  const KernelEntry only_80 = built_for(80, false);
  const KernelEntry ptx_86 = built_for(86, true);
  const auto taken_on = [&](int capability) {
    return candidates_of(call(8, 8, 8), {&ptx_70, &only_80, &ptx_86}, small_gpu(capability));
  };
  EXPECT_EQ(taken_on(61), Library{});
  EXPECT_EQ(taken_on(75), Library{&ptx_70});
  EXPECT_EQ(taken_on(80), Library{&only_80});
  EXPECT_EQ(taken_on(89), Library{&ptx_86});
  EXPECT_EQ(taken_on(120), Library{&ptx_86});
  EXPECT_FALSE(runs_on(only_80.description, h100()));
}

TEST(Matching, CodeFromBeforeHopperNeverStartsEarly) {
  const Schedule one_tile(Raster({1, 1}, true, 1), 1, 1, TW_SPLIT_NONE, 1);
  EXPECT_FALSE(grid_of(built_for(80, true), 1, one_tile).awaits);
  EXPECT_TRUE(grid_of(built_for(90, true), 1, one_tile).awaits);
}

TEST(Matching, BatchInvarianceKeepsKernelsThatRoundAlike) {
  const auto kept_of = [](tw_type input, tw_arithmetic arithmetic, void (*change)(tw_kernel&)) {
    const KernelEntry one = variant(kSmall, "one", input);
    KernelEntry other = variant(kWide, "other", input);
    change(other.description);
    Gemm args = call_with(input, arithmetic);
    args.determinism = TW_BATCH_INVARIANT;
    return candidates_of(args, {&one, &other}).size();
  };
  const auto slice = [](tw_kernel& kernel) { kernel.warps.k = 2; };
  EXPECT_EQ(kept_of(TW_F16, {}, [](tw_kernel&) {}), 2U);
  EXPECT_EQ(kept_of(TW_F16, {}, [](tw_kernel& kernel) { kernel.instruction.k = 8; }), 1U);
  EXPECT_EQ(kept_of(TW_F16, {}, slice), 1U);
  EXPECT_EQ(kept_of(TW_S8, {}, slice), 2U);
  EXPECT_EQ(kept_of(TW_E4M3, TW_ARITHMETIC_FASTACC,
                    [](tw_kernel& kernel) { kernel.arithmetic = TW_ARITHMETIC_FASTACC; }),
            1U);
}

}  // namespace
}  // namespace tilewright::test
