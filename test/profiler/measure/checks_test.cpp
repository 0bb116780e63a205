#include <cmath>

#include "operands/distributions.hpp"
#include "profiler/support.hpp"

namespace tilewright::profiler {
namespace {

using testing::FieldsAre;
using util::Distribution;

bool accepts(const util::Closeness& closeness, double got, double expected) {
  return util::compare(util::HostMatrix{1, 1, 1, {got}}, {1, 1, 1, {expected}}, closeness).passed();
}

TEST(ProfilerChecks, TakeTheFlagsAsTheyAre) {
  const Problem problem = problem_labelled("");
  EXPECT_THAT(options_of({"--epsilon=0"}).checks.closeness(problem), FieldsAre(0, 1.0 / 256, true));
  EXPECT_THAT(options_of({"--epsilon=0.1", "--nonzero-floor=2"}).checks.closeness(problem),
              FieldsAre(0.1, 2, true));
}

TEST(ProfilerChecks, AllowRoundingButNotAMissingTerm) {
  const util::Closeness closeness = Checks().closeness(problem_labelled(""));  // f16, k = 500.
  EXPECT_TRUE(accepts(closeness, 16 + 0x1p-6, 16));                            // Neighbours in f16.
  EXPECT_TRUE(accepts(closeness, 1e-4, -1e-4));  // Sums that cancelled.
  EXPECT_FALSE(accepts(closeness, 16.1, 16));
  EXPECT_FALSE(accepts(closeness, 0.1, 0));
}

TEST(ProfilerChecks, AllowIntegersNoErrorAndEachArithmeticItsOwn) {
  const auto closeness_of = [](const std::string& row) {
    return Checks().closeness(
        problems_in("m,n,k,type,layout,output,accumulator\n8,8,64," + row).at(0));
  };
  EXPECT_FALSE(accepts(closeness_of("s8,tn,,"), 1e9 + 1, 1e9));
  EXPECT_FALSE(accepts(closeness_of("f16,tn,f32,"), 8.02, 8));
  EXPECT_TRUE(accepts(closeness_of("f16,tn,f32,f16"), 8.02, 8));
  EXPECT_FALSE(accepts(closeness_of("f32,tn,,"), 8.01, 8));
  EXPECT_TRUE(accepts(closeness_of("tf32,tn,,"), 8.01, 8));
}

TEST(ProfilerChecks, AllowAnApproximateEpilogueMoreButNotAMissingBias) {
  const Problem problem = problem_with("type=bf16 bias=row activation=gelu_tanh");
  EXPECT_FALSE(accepts(Checks().closeness(problem), -0.12, -0.05));
  const util::Closeness loose = Checks().closeness(problem, EpilogueAccuracy::kApproximate);
  EXPECT_TRUE(accepts(loose, -0.12, -0.05));
  EXPECT_FALSE(accepts(loose, 1, 2));
}

TEST(ProfilerChecks, HoldTheEpilogueOfF64ToF64) {
  const util::Closeness closeness =
      Checks().closeness(problem_with("type=f64 bias=row activation=gelu"));
  EXPECT_TRUE(accepts(closeness, 1 + 0x1p-48, 1));
  EXPECT_FALSE(accepts(closeness, 1 + 0x1p-26, 1));
}

TEST(ProfilerChecks, IntegersFillTheirRangeUnlessTheResultWouldSaturate) {
  std::vector<Problem> problems =
      problems_in("m,n,k,type,layout,output\n8,8,1024,u8,tn,s32\n8,8,1024,s8xu8,tn,s8\n");
  EXPECT_EQ(distribution_for(TW_U8, problems[0]), Distribution::integers(0, 255));
  EXPECT_EQ(distribution_for(TW_S8, problems[1]), Distribution::integers(-1, 1));
  const Distribution a_quarter_are_ones = Distribution::uniform(0, 2.0 / 3).rounded_to(1);
  EXPECT_EQ(distribution_for(TW_U8, problems[1]), a_quarter_are_ones);
  const Problem of_bits = problems_in("m,n,k,type,layout,output\n8,8,128,b1,tn,s8\n").front();
  EXPECT_EQ(distribution_for(TW_B1, of_bits), a_quarter_are_ones);
  problems[0].fill = {Distribution::identity()};
  EXPECT_EQ(distribution_for(TW_U8, problems[0]), Distribution::identity());
}

TEST(ProfilerChecks, ProveLittleOfShortSumsThatDrift) {
  const auto proves_little = [](const std::string& row, const Distribution& distribution) {
    Problem problem =
        problems_in("m,n,k,type,layout,accumulator,arithmetic\n8,8,8192," + row).at(0);
    problem.fill = {distribution};
    return Checks().proves_little(problem);
  };
  for (const char* row : {"f16,tn,f16,", "e4m3,tn,,fastacc"}) {
    EXPECT_TRUE(proves_little(row, Distribution::uniform(0, 1))) << row;
    EXPECT_FALSE(proves_little(row, Distribution::normal())) << row;
  }
  for (const char* row : {"f16,tn,,", "e4m3,tn,,", "tf32,tn,,", "f32,tn,,tf32x3", "u8,tn,,"}) {
    EXPECT_FALSE(proves_little(row, Distribution::uniform(0, 1))) << row;
  }
}

TEST(ProfilerChecks, CanCompareAProductThatOverflows) {
  Problem problem = problem_labelled("");
  problem.fill = {Distribution::sequential(1e200)};
  EXPECT_FALSE(accepts(Checks().closeness(problem), 1, INFINITY));
}

TEST(ProfilerChecks, DropOnlyTheHostsReferenceForALargeProblem) {
  Problem problem = problem_labelled("");
  Checks checks = {.against_host = true};
  EXPECT_EQ(checks.drop_slow_reference(problem), "");
  EXPECT_TRUE(checks.against_host);
  problem.batches = 5;
  EXPECT_THAT(checks.drop_slow_reference(problem), testing::HasSubstr("this is 10.0"));
  EXPECT_FALSE(checks.against_host);
  EXPECT_TRUE(checks.against_device);
}

TEST(ProfilerChecks, AllowDriftOnlyWhereTermsAreBiased) {
  EXPECT_FALSE(has_biased_terms({Distribution::normal(0, 3)}));
  EXPECT_FALSE(has_biased_terms({Distribution::uniform(-2, 2)}));
  EXPECT_FALSE(has_biased_terms({Distribution::integers(-2, 2)}));
  EXPECT_FALSE(has_biased_terms({Distribution::identity()}));
  EXPECT_TRUE(has_biased_terms({Distribution::uniform(0, 3)}));
  EXPECT_TRUE(has_biased_terms({Distribution::sequential()}));
}

}  // namespace
}  // namespace tilewright::profiler
