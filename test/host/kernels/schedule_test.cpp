// Schedules as the runtime makes them, held against the scratch memory that it provides.

#include <map>
#include <set>
#include <tuple>
#include <vector>

#include "host/fakes.hpp"
#include "runtime/algorithms/tiled/plan.hpp"

namespace tilewright::test {
namespace {

using namespace fake;

// A cluster of kWide takes 256 x 256 x 64 in a k-tile, and kSmall 64 x 64 x 64.
constexpr int64_t kTileK = 64;

Problem of_tiles(const KernelEntry& entry, int64_t down, int64_t across, int64_t batches,
                 int64_t k_tiles) {
  const tw_kernel& kernel = entry.description;
  return problem_of(call(down * kernel.tile.m * kernel.cluster.m - 3, across * kernel.tile.n - 5,
                         k_tiles * kTileK - 8, batches));
}

TiledPlan plan_for(const KernelEntry& entry, const Problem& problem, Split split) {
  const Panel panel{problem.m(), problem.n(), problem.batches()};
  const Tiling tiling = tiling_of(entry.description, {}, panel, problem.k());
  split = feasible(split, tiling);
  return {&entry,
          split,
          TW_RASTER_ALONG_M,
          2,
          {},
          panel,
          scratch_of(split, entry.description, panel, tiling)};
}

Schedule schedule_for(const TiledPlan& plan, const Problem& problem) {
  return schedule_of(plan, tiling_of(plan, problem));
}

// The work of each tile, by the index of its slice.
using Slices = std::multimap<uint32_t, Work>;
using Tiles = std::map<std::tuple<int, int, int>, Slices>;

Tiles tiles_of(const Schedule& schedule) {
  Tiles tiles;
  for (uint32_t index = 0; index < schedule.size(); ++index) {
    const Work work = schedule[index];
    if (work.k_tiles == 0) continue;
    tiles[{work.tile.batch, work.tile.cluster.m, work.tile.cluster.n}].emplace(work.slice.index,
                                                                               work);
  }
  return tiles;
}

void check_k_tiles(const TiledPlan& plan, const Problem& part) {
  const Tiling tiling = tiling_of(plan, part);
  const Tiles tiles = tiles_of(schedule_for(plan, part));
  ASSERT_EQ(std::ssize(tiles), tiling.tiles());
  for (const auto& [place, slices] : tiles) {
    const auto [batch, m, n] = place;
    ASSERT_TRUE(batch >= 0 && batch < tiling.batches && m >= 0 && m < tiling.along_m && n >= 0 &&
                n < tiling.along_n);
    uint32_t next_slice = 0;
    int next_k_tile = 0;
    for (const auto& [index, work] : slices) {
      ASSERT_EQ(index, next_slice++);
      ASSERT_EQ(work.slice.count, slices.size());
      const bool backwards = plan.split.mode == TW_SPLIT_STREAM;
      ASSERT_EQ(backwards ? tiling.k_tiles - work.first_k_tile - work.k_tiles : work.first_k_tile,
                next_k_tile);
      ASSERT_GT(work.k_tiles, 0);
      next_k_tile += work.k_tiles;
    }
    ASSERT_EQ(next_k_tile, tiling.k_tiles);
  }
}

void check_slots_and_counters(const TiledPlan& plan, const Problem& part) {
  const tw_kernel& kernel = plan.entry->description;
  const size_t slot_bytes =
      sizeof(float) * blocks_in(kernel.cluster) * kernel.tile.m * kernel.tile.n;
  const size_t counter_bytes = sizeof(uint32_t) * blocks_in(kernel.cluster) * kMostTeams;
  std::set<uint32_t> slots;
  std::set<uint32_t> counters;
  for (const auto& [place, slices] : tiles_of(schedule_for(plan, part))) {
    if (slices.size() == 1) continue;
    const Slice first = slices.begin()->second.slice;
    ASSERT_TRUE(counters.insert(first.tile).second);
    ASSERT_LE((first.tile + 1) * counter_bytes, plan.split_scratch.arrivals_bytes);
    ASSERT_LE((first.first_slot + first.count) * slot_bytes, plan.split_scratch.sums_bytes);
    for (const auto& [index, work] : slices) {
      ASSERT_EQ(work.slice.tile, first.tile);
      ASSERT_EQ(work.slice.first_slot, first.first_slot);
      ASSERT_TRUE(slots.insert(first.first_slot + index).second);
    }
  }
}

void check_parallel_sums(const TiledPlan& plan, const Problem& part) {
  const Schedule schedule = schedule_for(plan, part);
  ASSERT_EQ(static_cast<int>(schedule.parts()), plan.split.count);  // The second kernel adds these.
  if (plan.split.count == 1) return;
  const Strided sums = parallel_sums(part.m(), part.n(), nullptr);
  ASSERT_GE(sums.ld, part.m());
  ASSERT_GE(sums.batch_stride, sums.ld * part.n());
  ASSERT_LE(sums.batch_stride * part.batches() * plan.split.count * sizeof(float),
            plan.split_scratch.sums_bytes);
}

// A grid deals consecutive indices to the blocks of a cluster.
void check_ranks(const TiledPlan& plan, const Problem& part) {
  const Schedule schedule = schedule_for(plan, part);
  ASSERT_EQ(schedule.size() % schedule.parts(), 0U);
  for (uint32_t index = 0; index < schedule.size(); ++index) {
    const uint32_t rank = index % schedule.parts();
    ASSERT_EQ(schedule[index].slice.index, rank);
    ASSERT_EQ(schedule[index].slice.tile, schedule[index - rank].slice.tile);
  }
}

// Plans for a panel, and checks that panel and every narrower one that could come last.
void for_many_schedules(tw_split mode, void (*check)(const TiledPlan&, const Problem&)) {
  const KernelEntry& entry = mode == TW_SPLIT_CLUSTER ? kSmall : kWide;
  for (const auto& [down, across, batches] : {std::tuple(1, 1, 1), {17, 1, 1}, {5, 3, 2}}) {
    for (const int k_tiles : {1, 2, 3, 7, 16}) {
      for (const int count : {1, 2, 3, 4, 5, 7, 8, 13, 66, 1000}) {
        const TiledPlan plan =
            plan_for(entry, of_tiles(entry, down, across, batches, k_tiles), {mode, count});
        for (int last = 1; last <= down; ++last) {
          const int last_batches = last == down ? batches : 1;
          ASSERT_NO_FATAL_FAILURE(check(plan, of_tiles(entry, last, across, last_batches, k_tiles)))
              << tw_split_name(mode) << " in " << count << ": " << last << " of " << down << " x "
              << across << " tiles of " << k_tiles << " k-tiles";
        }
      }
    }
  }
}

TEST(Schedule, TakesEveryKTileOfEveryTileOnceAndNumbersSlicesAlongK) {
  for (const tw_split mode :
       {TW_SPLIT_SERIAL, TW_SPLIT_PARALLEL, TW_SPLIT_STREAM, TW_SPLIT_CLUSTER}) {
    for_many_schedules(mode, check_k_tiles);
  }
}

TEST(Schedule, SlicesHaveTheirOwnSlotsAndTilesTheirOwnCounters) {
  for_many_schedules(TW_SPLIT_SERIAL, check_slots_and_counters);
  for_many_schedules(TW_SPLIT_STREAM, check_slots_and_counters);
}

TEST(Schedule, ParallelSumsFitTheirScratch) {
  for_many_schedules(TW_SPLIT_PARALLEL, check_parallel_sums);
}

TEST(Schedule, AClusterHoldsTheSlicesOfOneTile) {
  for_many_schedules(TW_SPLIT_CLUSTER, check_ranks);
}

TEST(Schedule, StreamKLoadsItsClustersEvenly) {
  constexpr uint32_t kShares = 66;
  for (const int tiles : {1, 5, 65, 66, 67, 131, 133, 500}) {
    const Problem problem = of_tiles(kWide, tiles, 1, 1, 70);
    const Schedule schedule =
        schedule_for(plan_for(kWide, problem, {TW_SPLIT_STREAM, kShares}), problem);
    std::vector<int> loads(kShares);
    for (uint32_t index = 0; index < schedule.size(); ++index)
      loads[index % kShares] += schedule[index].k_tiles;
    EXPECT_LE(std::ranges::max(loads) - std::ranges::min(loads), 1) << tiles << " tiles";
  }
}

TEST(Schedule, IndicesStayBelowTwoToThe31) {
  for (const tw_split mode : {TW_SPLIT_SERIAL, TW_SPLIT_STREAM}) {
    for (const int64_t side : {1, 1 << 7, 1 << 14}) {
      const int64_t k_tiles = 1 << 20;
      const Problem problem = of_tiles(kSmall, side, side, 1, k_tiles);
      const Schedule schedule = schedule_for(plan_for(kSmall, problem, {mode, INT32_MAX}), problem);
      ASSERT_LT(schedule.size(), 1U << 31);
      uint32_t index = schedule.size() - 1;
      while (schedule[index].k_tiles == 0) --index;
      const Work last = schedule[index];
      EXPECT_EQ(last.slice.tile, side * side - 1);
      EXPECT_EQ(
          mode == TW_SPLIT_STREAM ? k_tiles - last.first_k_tile : last.first_k_tile + last.k_tiles,
          k_tiles);
    }
  }
}

}  // namespace
}  // namespace tilewright::test
