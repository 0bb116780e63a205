#include "runtime/algorithms/tiled/panels.hpp"

#include "host/fakes.hpp"
#include "runtime/algorithms/tiled/split.hpp"

namespace tilewright::test {
namespace {

using namespace fake;

Panel panel_of(const Gemm& args, const KernelEntry& entry = kWide) {
  const Problem problem = problem_of(args);
  return PanelChooser(problem).choose(entry.description);
}

auto sides_of(const Panel& panel) { return std::tuple(panel.m, panel.n, panel.batches); }

TEST(Panels, AnAlignedProblemIsOnePanelWithNoCopies) {
  const Panel panel = panel_of(with_scratch(0, call(5001, 3001, 1000, 7)));
  EXPECT_EQ(sides_of(panel), std::tuple(5001, 3001, 7));
  EXPECT_EQ(panel.scratch_bytes(), 0U);
}

TEST(Panels, OnlyTheOperandThatNeedsItIsCopied) {
  Gemm args = call(100, 50, 40, 3);
  args.b.ld = 41;
  args.b.batch_stride = 0;
  const Problem problem = problem_of(args);
  PanelChooser chooser(problem);
  for (const KernelEntry* entry : {&kWide, &kDirect, &kSmall}) {
    const Panel panel = chooser.choose(entry->description);
    EXPECT_EQ(panel.a_bytes, 0U);
    EXPECT_EQ(panel.b_bytes, entry == &kDirect ? 0U : 2U * 40 * 50);  // One for all batches.
  }
}

TEST(Panels, CopiesAreAlignedAndFitTheLimit) {
  for (const size_t limit : {800'000, 1'000'000, 5'000'000, 20'000'000, 1'000'000'000}) {
    const Gemm args = with_scratch(limit, call(3001, 2999, 1001, 3));
    const Panel panel = panel_of(args);
    EXPECT_LE(panel.scratch_bytes(), limit);
    EXPECT_TRUE(panel.m == args.m || panel.m % kWide.description.tile.m == 0) << panel.m;
    EXPECT_TRUE(panel.n == args.n || panel.n % kWide.description.tile.n == 0) << panel.n;

    const Problem part = problem_of(args).part({0, panel.m}, {0, panel.n}, {0, panel.batches});
    auto* scratch = static_cast<std::byte*>(pointer(4096));
    const Matrix a = packed(part.a, kWide.description, scratch);
    const Matrix b = packed(part.b.transposed(), kWide.description, scratch + panel.a_bytes);
    EXPECT_TRUE(a.aligned_to(16) && b.aligned_to(16));
    EXPECT_LE(a.source().end, b.data);
    EXPECT_LE(b.source().end, scratch + panel.scratch_bytes());
  }
}

TEST(Panels, AKernelForAnyLayoutHasTheOtherLayoutsTransposed) {
  KernelEntry any = kWide;
  any.description.any_layout = 1;
  for (const tw_op op_a : {TW_OP_N, TW_OP_T}) {
    for (const tw_op op_b : {TW_OP_N, TW_OP_T}) {
      Gemm args = typed(TW_S8, call(160, 48, 32));
      args.op_a = op_a;
      args.op_b = op_b;
      const Problem problem = problem_of(args);
      PanelChooser chooser(problem);
      EXPECT_EQ(chooser.choose(kWide.description).scratch_bytes(), 0U);
      const Panel panel = chooser.choose(any.description);
      EXPECT_EQ(panel.a_bytes, op_a == TW_OP_T ? 0U : 160U * 32);
      EXPECT_EQ(panel.b_bytes, op_b == TW_OP_N ? 0U : 48U * 32);
      const Matrix copy = packed(problem.a, any.description, nullptr);
      EXPECT_EQ(std::tuple(copy.rows, copy.columns, copy.row_major, copy.ld),
                std::tuple(160, 32, true, 32));
    }
  }
}

TEST(Panels, Tf32PartsOfBothOperandsAlwaysTakeScratch) {
  KernelEntry parts = kWide;
  parts.description.any_layout = 1;
  parts.description.arithmetic = TW_ARITHMETIC_TF32X3;
  const Panel panel = panel_of(typed(TW_F32, call(100, 50, 40)), parts);
  EXPECT_EQ(std::pair(panel.a_bytes, panel.b_bytes),
            std::pair(100UL * 2 * 48 * 4, 50UL * 2 * 48 * 4));
}

TEST(Panels, ACopyOfBitsHasRoomForAPartlyFilledByte) {
  EXPECT_EQ(panel_of(typed(TW_B1, call(10, 10, 129))).a_bytes, 10U * 32);
}

TEST(Panels, OneTileByTwoKTilesIsTheLeast) {
  const Panel panel = panel_of(with_scratch(0, call(3001, 2999, 1001, 3)));
  EXPECT_EQ(sides_of(panel), std::tuple(128, 256, 1));
  EXPECT_EQ(panel.longest_k(1001, kWide.description), 128);
}

TEST(Panels, RangesCoverKAndEachCanBeSplit) {
  const tw_kernel& kernel = kWide.description;
  for (int64_t k = 193; k < 3000; k += 61) {
    const int64_t most = ceil_div<int64_t>(k, kernel.tile.k) / kLeastSlices;
    for (Panel panel{1, 1, 1}; panel.k_ranges <= most; ++panel.k_ranges) {
      int64_t end = 0;
      for (int64_t index = 0; index < panel.k_ranges; ++index) {
        const auto [start, count] = panel.k_range(index, k, kernel);
        ASSERT_TRUE(start == end && start % kernel.tile.k == 0 && count > kernel.tile.k &&
                    count <= panel.longest_k(k, kernel))
            << k << " in " << panel.k_ranges;
        end += count;
      }
      ASSERT_EQ(end, k);
    }
  }
}

Gemm grouped(int32_t count, Gemm args) {
  args.batching = TW_BATCH_NONE;
  args.groups = {TW_OPERAND_A, count, nullptr};
  args.b.batch_stride = args.c.batch_stride = args.d.batch_stride = 0;
  return args;
}

Gemm batch_invariant(Gemm args) {
  args.determinism = TW_BATCH_INVARIANT;
  return args;
}

// Only kernels that copy unaligned operands.
TiledPlan plan_with_copies(const Gemm& args, TiledPlan wanted = {}) {
  static constexpr KernelEntry kGrouped = [] {
    KernelEntry entry = kSmall;
    entry.description.name = "grouped";
    entry.description.grouped = 1;
    return entry;
  }();
  const Problem problem = problem_of(args);
  if (!problem.may_split()) wanted.split = {TW_SPLIT_NONE, 1};
  return select_among(std::array{&kGrouped, &kSmall, &kWide}, problem, wanted);
}

const std::array kLargeCopies = {call(3, 5, (1 << 30) - 1),
                                 call(32, 32, 1720329),
                                 call(100'000, 100'000, 50'001),
                                 call(4096, 4096, 1'000'001),
                                 call(300, 200, 100'001, 50),
                                 grouped(512, call(4096, 8192, 7169)),
                                 batch_invariant(call(200, 300, 100'001))};

TEST(Panels, ACallTakesAtMostAGibibyte) {
  for (const Gemm& args : kLargeCopies) {
    EXPECT_LE(plan_with_copies(args).scratch_bytes(), size_t{1} << 30) << args.k;
    EXPECT_LE(plan_with_copies(with_scratch(SIZE_MAX, args)).scratch_bytes(), size_t{1} << 30);
  }
}

TEST(Panels, AutomaticSelectionFitsAnyWorkspaceAndAsksForEnough) {
  for (const Gemm& args : kLargeCopies) {
    for (size_t bytes = size_t{4} << 20; bytes < size_t{1} << 31; bytes += bytes / 3) {
      const TiledPlan plan = plan_with_copies(with_scratch(bytes, args));
      ASSERT_LE(plan.scratch_bytes(), bytes) << args.k;
      const TiledPlan again = plan_with_copies(with_scratch(plan.scratch_bytes(), args),
                                               {plan.entry, plan.split, {}, 0, plan.blocking});
      ASSERT_EQ(std::pair(sides_of(again.panel), again.panel.k_ranges),
                std::pair(sides_of(plan.panel), plan.panel.k_ranges));
    }
  }
}

TEST(Panels, HalfAMebibyteIsEnoughWhereKMayBeCut) {
  for (const Gemm& args : std::span(kLargeCopies).first(5)) {
    EXPECT_LE(plan_with_copies(with_scratch(1 << 19, args)).scratch_bytes(), 1U << 19);
  }
}

TEST(Panels, AnEighthOfATileIsTheLeastWhereKStaysWhole) {
  const Gemm args = with_scratch(0, call(3001, 2999, 1001));
  EXPECT_EQ(sides_of(panel_of(batch_invariant(args))), std::tuple(16, 32, 1));
  EXPECT_EQ(sides_of(panel_of(grouped(8, args))), std::tuple(16, 32, 1));
}

TEST(Panels, AnEstimateCountsEveryRangeOfK) {
  const auto cycles = [](int64_t k) {
    std::vector<EstimatedPlan> estimated;
    select_among(std::array{&kSmall}, problem_of(call(3, 5, k)), {}, h100(), &estimated);
    return std::ranges::min(estimated, {}, &EstimatedPlan::rank).cycles.total;
  };
  EXPECT_NEAR(cycles((1 << 30) - 1) / cycles((1 << 28) - 1), 4, 0.1);
}

TEST(Panels, KIsCutOnlyWhereTheCallLetsItBeSplitInParallel) {
  const Gemm args = call(64, 64, (1 << 24) + 1);
  const TiledPlan chosen = plan_with_copies(args);
  EXPECT_GT(chosen.panel.k_ranges, 1);
  EXPECT_EQ(chosen.split.mode, TW_SPLIT_PARALLEL);
  EXPECT_EQ(plan_with_copies(batch_invariant(args)).panel.k_ranges, 1);
  for (const Split split : {Split{TW_SPLIT_NONE, 1}, {TW_SPLIT_SERIAL, 2}, {TW_SPLIT_CLUSTER, 2}}) {
    EXPECT_EQ(plan_with_copies(args, {.split = split}).panel.k_ranges, 1);
  }
}

TEST(Panels, AKernelThatReadsInPlaceIsTakenBeforeTheCapIsPassed) {
  const Problem problem = problem_of(batch_invariant(call(3, 5, (1 << 30) - 1)));
  const TiledPlan unsplit{.split = {TW_SPLIT_NONE, 1}};
  EXPECT_EQ(select_among(std::array{&kDirect, &kSmall}, problem, unsplit).entry, &kDirect);
  EXPECT_EQ(select_among(std::array{&kSmall}, problem, unsplit).entry, &kSmall);
}

TEST(Panels, SidesAndTileCountsFitAnInt) {
  constexpr int64_t kHuge = int64_t{1} << 33;
  for (const Gemm& args :
       {call(kHuge, 1, 8), call(1, kHuge, 8), call(1 << 24, 1 << 24, 8), call(8, 8, 8, kHuge)}) {
    const Panel panel = panel_of(args, kSmall);
    EXPECT_LE(std::max(panel.m, panel.n), kLongestSide);
    EXPECT_LE(tiling_of(kSmall.description, {}, panel, args.k).tiles(), kMostWork);
  }
}

TEST(Panels, ACopyOfAConstantOperandIsNotConstant) {
  Gemm args = call(10, 10, 11);
  args.constant = TW_CONSTANT_BOTH;
  const Matrix a = problem_of(args).a;
  ASSERT_TRUE(a.constant);
  EXPECT_FALSE(packed(a, kWide.description, nullptr).constant);
}

}  // namespace
}  // namespace tilewright::test
