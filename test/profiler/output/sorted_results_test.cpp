#include "profiler/support.hpp"
#include "report/report.hpp"

namespace tilewright::profiler {
namespace {

using testing::ElementsAre;

// The last word of each row, which names the plan.
std::vector<std::string> plans_sorted_by(const Arguments& flags) {
  const Problem large = problem_labelled("large");
  Problem thin = problem_labelled("thin");
  thin.k /= 10;
  const Outputs outputs = options_of(flags).outputs;
  std::ostringstream out;
  Report sorted(out, "A GPU", {large, thin}, std::nullopt,
                {outputs.sort_by_speed, outputs.sort_by_intensity});
  const Measurement wrong = with_fault(took("wrong", 0.1), Disposition::kIncorrect, "why");
  sorted.add({1, large, {took("slow", 20), took("fast", 2), wrong, refused("none", "why")}});
  sorted.add({2, thin, {took("short", 1)}, peer_took(0.01)});
  out.str("");
  sorted.print_summary();
  const Lines lines = split_at("\n", out.str().substr(0, out.str().rfind("\n\nA GPU")));
  if (!lines.at(1).ends_with(":")) return {};
  std::vector<std::string> plans;
  for (size_t i = 3; i < lines.size(); ++i) plans.push_back(split_at(" ", lines[i]).back());
  return plans;
}

TEST(ProfilerSortedResults, AreByFallingSpeedOrByRisingIntensity) {
  EXPECT_THAT(plans_sorted_by({"--sort-results-flops-per-sec"}),
              ElementsAre("fast", "short", "slow"));
  for (const char* flag : {"--sort-results-flops-per-byte", "--sort-results=true"}) {
    EXPECT_THAT(plans_sorted_by({flag}), ElementsAre("short", "slow", "fast"));
  }
  EXPECT_THAT(plans_sorted_by({}), ElementsAre());
}

}  // namespace
}  // namespace tilewright::profiler
