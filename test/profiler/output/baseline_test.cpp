#include "report/baseline.hpp"

#include "host/temporary_folder.hpp"
#include "profiler/support.hpp"
#include "report/columns.hpp"
#include "sweep/plans.hpp"

namespace tilewright::profiler {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

std::string csv_of(const Result& result) {
  std::string text = csv_line(result_columns());
  for (const Measurement& side : result.sides()) text += csv_line(result_cells(result, side));
  return text;
}

class ProfilerBaseline : public testing::Test {
 protected:
  Baseline read(const std::string& text) {
    folder_.write("old.csv", text);
    return {folder_.path("old.csv"), /*margin_percent=*/5};
  }

  // What the baseline finds wrong with this side.
  static std::string regression(Baseline& baseline, const Measurement& side,
                                const Problem& problem = problem_labelled("renamed")) {
    Result result = {2, problem, {side}, peer_took(100)};
    baseline.judge(result);
    return result.ours[0].regression;
  }

  test::TemporaryFolder folder_;
  Result before_ = {1, problem_labelled("up"), {took("a", 1), took("b", 2)}, peer_took(1)};
};

TEST_F(ProfilerBaseline, AllowsTheMarginAndNoMore) {
  Baseline baseline = read(csv_of(before_));
  EXPECT_EQ(regression(baseline, took("a", 1.049)), "");
  EXPECT_EQ(regression(baseline, took("a", 0.5)), "");
  EXPECT_THAT(baseline.failures(), IsEmpty());
  EXPECT_EQ(regression(baseline, took("a", 1.051)),
            "1051.00 us is 5.1% more than the baseline's 1000.00 us");
  EXPECT_THAT(baseline.failures(), ElementsAre(HasSubstr("1 regression from")));
  EXPECT_THAT(baseline.summary(),
              HasSubstr("3 compared, 1 worse by over 5%, 0 only in this run, 1 only"));
}

TEST_F(ProfilerBaseline, FollowsAutomaticSelectionToAnotherKernel) {
  Measurement side = took("automatic", 1);
  side.plan = Plan(&kWide);
  Baseline baseline = read(csv_of({1, problem_labelled(""), {side}}));
  side.plan = Plan(&kNarrow);
  side.milliseconds = 2;
  EXPECT_THAT(regression(baseline, side), HasSubstr("100.0% more"));
}

TEST_F(ProfilerBaseline, MatchesTheClusterThatWasAskedForAndNotTheOneChosen) {
  const auto side = [](const Plan& wanted, int32_t chosen_m, double milliseconds) {
    Measurement one = took(describe(wanted), milliseconds);
    one.plan = in_clusters_of(chosen_m, 1);
    return one;
  };
  const Plan open(&kFlexible);
  const Plan alone = in_clusters_of(1, 1);
  const Plan pair = in_clusters_of(2, 1);
  Baseline baseline = read(
      csv_of({1, problem_labelled(""), {side(open, 2, 1), side(alone, 1, 2), side(pair, 2, 4)}}));
  EXPECT_THAT(regression(baseline, side(open, 4, 8)), HasSubstr("baseline's 1000.00 us"));
  EXPECT_THAT(regression(baseline, side(alone, 1, 8)), HasSubstr("baseline's 2000.00 us"));
  EXPECT_THAT(regression(baseline, side(pair, 2, 8)), HasSubstr("baseline's 4000.00 us"));
}

TEST_F(ProfilerBaseline, FailsWhatCanNoLongerRun) {
  Baseline baseline = read(csv_of(before_));
  EXPECT_THAT(regression(baseline, refused("b", "no kernel")), HasSubstr("now cannot run"));
}

TEST_F(ProfilerBaseline, FailsIfNothingWasCompared) {
  Baseline baseline = read(csv_of(before_));
  Problem other = problem_labelled("up");
  other.beta = 1;
  EXPECT_EQ(regression(baseline, took("a", 9), other), "");
  EXPECT_EQ(regression(baseline, took("c", 9)), "");
  EXPECT_THAT(baseline.failures(), ElementsAre(HasSubstr("no row of")));
}

TEST_F(ProfilerBaseline, ReadsColumnsByNameAndTakesTheFastestRightRow) {
  Baseline baseline = read(
      "\xEF\xBB\xBFruntime,Later,D,B,A,K,N,M,Operation,Disposition,beta\r\n"
      "7,x,f16:column,f16:column,f16:row,500,2000,1000,a,passed,0\r\n\r\n"
      "\"1E-01\",x,F16:col,f16:n,f16:t,500,2000,1000,A,passed,0.0\r\n"
      "0.2,x,f16:column,f16:column,f16:row,500,2000,1000.0,a,passed,0\r\n"
      "0.01,x,f16:column,f16:column,f16:row,500,2000,1000,a,incorrect,0\r\n");
  EXPECT_THAT(regression(baseline, took("a", 0.2)), HasSubstr("the baseline's 100.00 us"));
}

TEST_F(ProfilerBaseline, ComparesOnlyRunsOfOneMethod) {
  before_.method = "elementwise";
  Baseline baseline = read(csv_of(before_));
  EXPECT_EQ(regression(baseline, took("a", 9)), "");
  EXPECT_THAT(baseline.failures(), ElementsAre(HasSubstr("the Method")));
  before_.ours[0].milliseconds = 9;
  baseline.judge(before_);
  EXPECT_THAT(before_.ours[0].regression, HasSubstr("800.0% more"));
}

TEST_F(ProfilerBaseline, TellsEveryWayToMultiplyApart) {
  const std::vector<Problem> problems = problems_in(
      "m,n,k,type,layout,beta,accumulator,arithmetic,batching\n"
      "8,8,8,f16,tn,,,,\n8,8,8,f16,tn,,f16,,\n8,8,8,f16,tn,,,,pointers\n"
      "8,8,8,f32,tn,,,,\n8,8,8,f32,tn,,,tf32x3,\n"
      "8,8,8,cf32,tn,-1,,,\n8,8,8,cf32,cn,-1,,,\n8,8,8,cf32,tn,-1+2i,,,\n");
  std::string text = csv_line(result_columns());
  for (size_t i = 0; i < problems.size(); ++i) {
    text += csv_line(result_cells({1, problems[i], {}}, took("a", static_cast<double>(i + 1))));
  }
  Baseline baseline = read(text);
  for (size_t i = 0; i < problems.size(); ++i) {
    EXPECT_THAT(regression(baseline, took("a", 99), problems[i]),
                HasSubstr("baseline's " + std::to_string(i + 1) + "000.00 us"));
  }
}

TEST_F(ProfilerBaseline, NamesTheLineAndTheCause) {
  const std::string header = "Operation,m,n,k,A,B,D,Runtime\n";
  const std::string operands = "f16:row,f16:row,f16:row,";
  const std::pair<std::string, const char*> cases[] = {
      {"", "holds no time"},
      {csv_of({1, problem_labelled(""), {}, peer_took(1)}), "holds no time"},
      {"m,n,k,type,layout\n", "old.csv:1: the header lacks column 'Operation'"},
      {header + "a,1,2,3," + operands + "fast", "old.csv:2: Runtime is \"fast\""},
      {header + "a,1,2,3," + operands + "0", "old.csv:2: Runtime is \"0\""},
      {header + "a,1.024,2,3," + operands + "1", "old.csv:2: m is \"1.024\""},
      {header + "a,1,2,3,f16,f16,f16,1", "old.csv:2: A is \"f16\""},
      {header + "a,1,2", "old.csv:2: the header has 8 fields"}};
  for (const auto& bad : cases) EXPECT_THAT([&] { read(bad.first); }, throws_saying(bad.second));
}

}  // namespace
}  // namespace tilewright::profiler
