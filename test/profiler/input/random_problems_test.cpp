
#include <gtest/gtest.h>

#include <set>

#include "host/temporary_folder.hpp"
#include "profiler/support.hpp"
#include "sweep/sweep.hpp"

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

TEST(ProfilerBreadth, EveryDrawHasTenClassesInEightTypes) {
  for (uint32_t seed = 0; seed < 20; ++seed) {
    std::map<std::string, int> rows_by_class;
    std::set<std::string> pairs;
    for (const Problem& row : problems_in(breadth_workload(seed))) {
      ++rows_by_class[row.label];
      pairs.insert(row.label + row.type_name());
      EXPECT_EQ(row.batches > 1, row.label.find("batch") != std::string::npos) << row.in_words();
      EXPECT_EQ(row.n == 1, row.label.ends_with("gemv")) << row.in_words();
      EXPECT_LT(row.bytes(), 5e9) << row.in_words();
      if (tw_type_bits(row.a_type) > 8) continue;
      EXPECT_TRUE(row.layout() == "tn" && row.aligned()) << row.in_words();
    }
    const std::map<std::string, int> expected = {
        {"gemv", 16},  {"thin", 24},   {"gram", 16},       {"tall", 16},  {"update", 16},
        {"small", 24}, {"medium", 24}, {"tiny_batch", 28}, {"batch", 16}, {"batch_gemv", 8}};
    EXPECT_EQ(rows_by_class, expected);
    EXPECT_EQ(pairs.size(), 80);
  }
}

TEST(ProfilerBreadth, TheFileOfASeedHoldsWhatThatSeedRuns) {
  const test::TemporaryFolder folder;
  const std::string path = folder.path("w.csv");
  EXPECT_EQ(run_profiler({"--write-breadth", path, "--seed=5"}).out,
            "wrote " + path + "; --seed 5\n");
  const auto problems = [](const Arguments& flags) {
    return gather_problems(kernels(), options_of(flags));
  };
  EXPECT_EQ(problems({"--breadth", "--seed=5"}), problems({"--workload", path, "--seed=5"}));
  EXPECT_NE(folder.read("w.csv"), breadth_workload(6));
  EXPECT_FALSE(options_of({"--breadth"}).kernels.each);
  EXPECT_THAT([] { options_of({"--breadth", "--m=8"}); }, throws_saying("excludes"));
  EXPECT_THAT([] { options_of({"--write-breadth=w", "--output=x"}); }, throws_saying("excludes"));
}

}  // namespace
}  // namespace tilewright::profiler
