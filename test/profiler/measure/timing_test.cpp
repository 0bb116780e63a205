#include "measure/measure.hpp"

#include <gmock/gmock.h>

#include <set>

#include "operands/operand_sets.hpp"

namespace tilewright::profiler {
namespace {

TEST(ProfilerTiming, SetsExceedTwiceTheCache) {
  EXPECT_EQ(count_sets(101, 50), 1);
  EXPECT_EQ(count_sets(100, 50), 2);
  EXPECT_EQ(count_sets(24, 50), 5);
  EXPECT_EQ(count_sets(6, 50e6), kMaxLaunches);
}

TEST(ProfilerTiming, TheMedianIgnoresOutliers) {
  EXPECT_EQ(median({900, 1, 2}), 2);
  EXPECT_EQ(median({4, 900, 1, 2}), 3);
}

TEST(ProfilerTiming, EverySideGetsTheLaunchesThatAreWanted) {
  using testing::ElementsAre;
  using testing::FieldsAre;
  const std::vector<int> launches = {10, 40};
  EXPECT_THAT(schedule_for(launches, std::nullopt, 21), FieldsAre(21, ElementsAre(1, 1)));
  EXPECT_THAT(schedule_for(launches, 25, 21), FieldsAre(3, ElementsAre(1, 1)));
  EXPECT_THAT(schedule_for(launches, 1000, 4), FieldsAre(4, ElementsAre(25, 7)));
  EXPECT_EQ(schedule_for(launches, 0, 4).rounds, 0);
}

TEST(ProfilerTiming, EveryOtherRoundMirrorsTheLast) {
  const auto orders = interleaved_orders(5, 4);
  for (const size_t round : {0, 2}) {
    EXPECT_EQ(std::set(orders[round].begin(), orders[round].end()).size(), 5);
    EXPECT_EQ(orders[round + 1], std::vector(orders[round].rbegin(), orders[round].rend()));
  }
}

}  // namespace
}  // namespace tilewright::profiler
