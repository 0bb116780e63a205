#include <cmath>

#include "support.hpp"

namespace tilewright::profiler {
namespace {

using testing::FieldsAre;
using util::Distribution;

bool accepts(const util::Closeness& closeness, double got, double expected) {
  return util::compare(util::HostMatrix{1, 1, 1, {got}}, {1, 1, 1, {expected}}, closeness).passed();
}

TEST(ProfilerChecks, TakeTheFlagsAsTheyAre) {
  const Problem problem = problem_labelled("");
  EXPECT_THAT(options_of({"--epsilon=0"}).checks.closeness(problem), FieldsAre(0, 1.0 / 256, testing::_));
  EXPECT_THAT(options_of({"--epsilon=0.1", "--nonzero-floor=2"}).checks.closeness(problem),
              FieldsAre(0.1, 2, testing::_));
}

TEST(ProfilerChecks, AllowRoundingButNotAMissingTerm) {
  const util::Closeness closeness = Checks().closeness(problem_labelled(""));  // f16, k = 500.
  EXPECT_TRUE(accepts(closeness, 16 + 0x1p-6, 16));                            // Neighbours in f16.
  EXPECT_TRUE(accepts(closeness, 1e-4, -1e-4));  // Sums that cancelled.
  EXPECT_FALSE(accepts(closeness, 16.1, 16));
  EXPECT_FALSE(accepts(closeness, 0.1, 0));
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
