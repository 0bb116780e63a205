#include "sweep/random_problems.hpp"

#include <gtest/gtest.h>

#include <set>

namespace tilewright::profiler {
namespace {

Options drawing(int count, uint32_t seed) {
  Options options;
  options.random_count = count;
  options.seed = seed;
  return options;
}

TEST(ProfilerRandom, TheSeedDecidesTheProblems) {
  EXPECT_EQ(random_problems(drawing(20, 1)), random_problems(drawing(20, 1)));
  EXPECT_NE(random_problems(drawing(20, 1)), random_problems(drawing(20, 2)));
}

TEST(ProfilerRandom, SidesAreLogUniformAndAQuarterIsUnaligned) {
  int unaligned = 0;
  int below_the_middle = 0;
  std::set<std::string> kinds;
  for (const Problem& problem : random_problems(drawing(2000, 7))) {
    unaligned += problem.aligned() ? 0 : 1;
    kinds.insert(problem.type_name() + problem.layout());
    for (const int64_t side : {problem.m, problem.n, problem.k}) {
      ASSERT_TRUE(side >= 16 && side <= 16384) << problem.in_words();
      below_the_middle += side < 512 ? 1 : 0;
    }
  }
  EXPECT_EQ(unaligned, 500);
  EXPECT_NEAR(below_the_middle, 3000, 150);
  EXPECT_EQ(kinds.size(), 8);
}

TEST(ProfilerRandom, BitsLieAlongKAndAreAlignedLikeOtherTypes) {
  Options options = drawing(200, 3);
  options.a = {{TW_B1, std::nullopt}};
  for (const Problem& problem : random_problems(options)) {
    EXPECT_EQ(problem.type_name() + " " + problem.layout(), "b1>s32 tn");
    EXPECT_EQ(problem.aligned(), problem.label == "aligned") << problem.in_words();
    EXPECT_GT(problem.flops(), 0);
  }
}

TEST(ProfilerRandom, KeepsTheTypesAndOrdersThatAreGiven) {
  Options options = drawing(50, 3);
  options.a = {{TW_F16, TW_ROW_MAJOR}};
  options.b = {{std::nullopt, TW_COLUMN_MAJOR}};
  options.d = {{TW_F32, std::nullopt}};
  std::set<std::string> kinds;
  for (const Problem& problem : random_problems(options)) {
    kinds.insert(problem.type_name() + " " + problem.layout());
  }
  EXPECT_EQ(kinds, std::set<std::string>{"f16>f32 tn"});
}

}  // namespace
}  // namespace tilewright::profiler
