#include "tune/set_cover.hpp"

#include <gmock/gmock.h>

namespace tilewright::profiler {
namespace {

using testing::ElementsAre;

TEST(ProfilerSetCover, PrefersOneKernelThatIsNearlyBestEverywhere) {
  EXPECT_THAT(set_cover({{{{"a", 100}, {"all", 100.5}}}, {{{"b", 10}, {"all", 10.09}}}}),
              ElementsAre("all"));
}

TEST(ProfilerSetCover, KeepsTheMeanWithinOnePercent) {
  EXPECT_THAT(set_cover({{{{"a", 100}, {"b", 102.5}}}, {{{"a", 102.9}, {"b", 100}}}}),
              ElementsAre("a", "b"));
  EXPECT_THAT(set_cover({{{{"a", 100}, {"b", 101.9}}}, {{{"a", 102.9}, {"b", 100}}}}),
              ElementsAre("b"));
}

TEST(ProfilerSetCover, LetsNoRowHideInTheMean) {
  std::vector<RowTimes> rows(50, {{{"common", 1}}});
  rows.push_back({{{"common", 102.9}, {"rare", 100}}});
  EXPECT_THAT(set_cover(rows), ElementsAre("common"));
  rows.back().by_kernel["common"] = 103.1;
  EXPECT_THAT(set_cover(rows), ElementsAre("common", "rare"));
}

TEST(ProfilerSetCover, IsNoSlowerThanTheAutomaticPlans) {
  EXPECT_THAT(set_cover({{{{"a", 100}, {"b", 100.5}}, 100}, {{{"b", 100}}, 100}}),
              ElementsAre("a", "b"));
  EXPECT_THAT(set_cover({{{{"a", 100}, {"b", 100.5}}, 100}, {{{"b", 100}}, 101}}),
              ElementsAre("b"));
}

TEST(ProfilerSetCover, DropsAnEarlyChoiceThatLaterOnesReplace) {
  const RowTimes left = {{{"left", 1}, {"middle", 1}}};
  const RowTimes right = {{{"right", 1}, {"middle", 1}}};
  EXPECT_THAT(set_cover({left, left, right, right, {{{"left", 1}}}, {{{"right", 1}}}}),
              ElementsAre("left", "right"));
}

TEST(ProfilerSetCover, UsesAndKeepsWhatIsGiven) {
  EXPECT_THAT(set_cover({{{{"a", 100}, {"given", 100.5}}}}, {"given", "idle"}),
              ElementsAre("given", "idle"));
  EXPECT_THAT(set_cover({}), ElementsAre());
}

}  // namespace
}  // namespace tilewright::profiler
