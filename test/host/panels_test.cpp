#include "runtime/panels.hpp"

#include "host/fakes.hpp"
#include "runtime/split.hpp"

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

TEST(Panels, OneTileIsTheLeast) {
  EXPECT_EQ(sides_of(panel_of(with_scratch(0, call(3001, 2999, 1001, 3)))),
            std::tuple(128, 256, 1));
}

TEST(Panels, ThePoolIsAskedForAtMostAGibibyte) {
  EXPECT_LE(panel_of(call(100'000, 100'000, 50'001)).scratch_bytes(), size_t{1} << 30);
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
