// The tile's width and the cluster, where a kernel leaves them to the plan.

#include <array>
#include <vector>

#include "host/fakes.hpp"
#include "runtime/heuristics/select.hpp"

namespace tilewright::test {
namespace {

using namespace fake;

constexpr std::array kLibrary = {&kPliant, &kWide, &kSimt};

Plan blocked(const KernelEntry* entry, int width, tw_shape cluster = {}) {
  Plan plan(entry ? &entry->description : nullptr);
  plan.tile_width = width;
  plan.cluster = cluster;
  return plan;
}

TiledPlan complete(const Gemm& args, const tw_plan& wanted) {
  const Problem problem = problem_of(args);
  return select_among(kLibrary, problem, validate_tiled_plan(wanted, problem, kLibrary));
}

auto blocking_of(const TiledPlan& plan) {
  return std::tuple(plan.blocking.tile_width, plan.blocking.cluster.m, plan.blocking.cluster.n);
}

std::string outcome(const tw_plan& wanted, int64_t sm_limit = 0) {
  Gemm args = call(1000, 1000, 1000);
  args.sm_limit = sm_limit;
  return outcome_of([&] { complete(args, wanted); });
}

TEST(Blocking, TilesAreNarrowedToShareAWaveEvenly) {
  EXPECT_EQ(complete(call(4096, 386, 4096), blocked(&kPliant, 0)).blocking.tile_width, 104);
  EXPECT_EQ(complete(call(4096, 512, 4096), blocked(&kPliant, 0)).blocking.tile_width, 128);
}

TEST(Blocking, ALargeProductSharesItsLoads) {
  const TiledPlan plan = complete(call(8192, 8192, 8192), blocked(&kPliant, 0));
  EXPECT_GT(blocks_in(plan.blocking.cluster), 1);
}

TEST(Blocking, WhatIsWantedIsKept) {
  const Gemm args = call(4096, 386, 4096);
  EXPECT_EQ(blocking_of(complete(args, blocked(&kPliant, 24, {8, 1, 0}))), std::tuple(24, 8, 1));
  EXPECT_EQ(complete(args, blocked(&kPliant, 8)).blocking.tile_width, 8);
  EXPECT_EQ(complete(args, blocked(&kPliant, 0, {1, 4, 1})).blocking.cluster.n, 4);
  EXPECT_EQ(blocking_of(complete(args, blocked(&kWide, 0))), std::tuple(0, 2, 1));
}

TEST(Blocking, AChosenPlanIsAcceptedAndChosenAgainAtAnySize) {
  constexpr int64_t kHuge = (int64_t{1} << 31) + 5;
  for (const int64_t m : {int64_t{1}, int64_t{100}, int64_t{50257}, kHuge}) {
    for (const int64_t n : {int64_t{1}, int64_t{9}, int64_t{777}, int64_t{16'777'217}, kHuge}) {
      for (const int64_t k : {1, 64, 10'000}) {
        for (const int64_t batches : {1, 3, 1 << 20}) {
          if (1.0 * m * n * batches > 1e15 || 1.0 * (m + n) * k * batches > 1e15) continue;
          const Gemm args = call(m, n, k, batches);
          const TiledPlan plan = complete(args, blocked(&kPliant, 0));
          const TiledPlan again = complete(args, to_api_plan(plan, problem_of(args)));
          ASSERT_EQ(blocking_of(again), blocking_of(plan)) << m << "x" << n << "x" << k;
          ASSERT_EQ(again.scratch_bytes(), plan.scratch_bytes());
          ASSERT_LE(tiling_of(kPliant.description, plan.blocking, plan.panel, k).tiles(),
                    kMostWork);
        }
      }
    }
  }
}

TEST(Blocking, AWidthThatMakesTooManyTilesGivesWay) {
  const TiledPlan plan =
      complete(call(1, int64_t{1} << 30, 8, 16), blocked(&kPliant, 8, {1, 1, 1}));
  EXPECT_EQ(plan.blocking.tile_width, 128);
}

TEST(Blocking, TilesStayWholeWhereOnlyThenAForcedSplitFitsTheWorkspace) {
  Plan wanted = blocked(&kPliant, 0);
  wanted.split = TW_SPLIT_SERIAL;
  wanted.split_count = 2;
  const Gemm args = call(640, 1152, 4096);
  ASSERT_LT(complete(args, wanted).blocking.tile_width, 128);
  EXPECT_EQ(blocking_of(complete(with_scratch(6 << 20, args), wanted)), std::tuple(128, 1, 1));
}

TEST(Blocking, ClustersKeepToAnSmLimitAndToAClusterSplit) {
  Gemm args = call(8192, 8192, 8192);
  Plan wanted = blocked(&kPliant, 0);
  for (const int limit : {1, 2, 100}) {
    args.sm_limit = limit;
    EXPECT_LE(blocks_in(complete(args, wanted).blocking.cluster), std::min(limit, 2));
  }
  wanted.split = TW_SPLIT_CLUSTER;
  EXPECT_EQ(blocks_in(complete(args, wanted).blocking.cluster), 1);
  wanted.cluster = {2, 1, 1};
  EXPECT_THAT(outcome(wanted), fails_with(TW_UNSUPPORTED, "clusters of 1x1"));
  EXPECT_THAT(outcome(blocked(&kPliant, 0, {2, 2, 1}), 3),
              fails_with(TW_UNSUPPORTED, "sm_limit is 3"));
}

TEST(Blocking, AnImpossibleWidthIsRefused) {
  for (const int width : {-8, 12, 136}) {
    EXPECT_THAT(outcome(blocked(&kPliant, width)),
                fails_with(TW_INVALID_ARGUMENT, "tile_width", "a multiple of 8 up to 128"));
  }
  EXPECT_THAT(outcome(blocked(&kWide, 128)), fails_with(TW_INVALID_ARGUMENT, "cannot be narrowed"));
  EXPECT_THAT(outcome(blocked(nullptr, 64)), fails_with(TW_INVALID_ARGUMENT, "names no kernel"));
}

TEST(Blocking, AnImpossibleClusterIsRefused) {
  for (const tw_shape cluster : {tw_shape{3, 1, 1}, {1, 8, 1}, {4, 4, 1}, {2, 0, 0}, {-2, 1, 1}}) {
    EXPECT_THAT(outcome(blocked(&kPliant, 0, cluster)),
                fails_with(TW_INVALID_ARGUMENT, "powers of two up to 8x4"));
  }
  EXPECT_THAT(outcome(blocked(&kPliant, 0, {1, 1, 2})), fails_with(TW_INVALID_ARGUMENT, "split"));
  EXPECT_THAT(outcome(blocked(&kWide, 0, {1, 2, 1})),
              fails_with(TW_INVALID_ARGUMENT, "fixed at 2x1"));
  EXPECT_THAT(outcome(blocked(nullptr, 0, {2, 1, 1})),
              fails_with(TW_INVALID_ARGUMENT, "no kernel"));
}

}  // namespace
}  // namespace tilewright::test
