#include "report/report.hpp"

#include <csignal>
#include <stdexcept>

#include "cli/interruption.hpp"
#include "measure/runner.hpp"
#include "profiler/support.hpp"
#include "report/progress.hpp"
#include "sweep/sweep.hpp"

namespace tilewright::profiler {
namespace {

using testing::ContainsRegex;
using testing::ElementsAre;
using testing::EndsWith;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

// 409.6 TFLOP/s in 16 bits.
constexpr Roofline kRoofline = {
    .architecture = 90, .sm_count = 100, .clock_ghz = 1, .peak_gb_per_s = 2000};

class ProfilerReport : public testing::Test {
 protected:
  void add(const std::string& label, const std::vector<Measurement>& ours,
           const std::optional<Measurement>& peer = std::nullopt) {
    report_.add({++number_, problem_labelled(label), ours, peer});
  }

  std::string finished() {
    report_.print_summary();
    return out_.str();
  }

  int number_ = 0;
  std::ostringstream out_;
  Report report_{out_, "Some GPU", {}, std::nullopt};
};

TEST_F(ProfilerReport, PrintsARowAtOnce) {
  add("up", {took("ours", 0.01)}, peer_took(0.02));
  EXPECT_THAT(
      out_.str(),
      ContainsRegex("up +1000 +2000 +500 +f16 +tn +10.00 +200.0 +20.00 +100.0 +2.000  - +ours\n"));
}

TEST_F(ProfilerReport, GivesTheOverheadOfEachRowAndTheirMean) {
  for (const auto& [label, milliseconds] : {std::pair("cheap", 1.0), std::pair("dear", 1.21)}) {
    Result result = {++number_, problem_labelled(label), {took("ours", milliseconds)}};
    result.plain = took("bare", 1);
    report_.add(result);
  }
  const std::string out = finished();
  EXPECT_THAT(out,
              HasSubstr("overhead of ours: +21.0% over 1000.00 us, the plain product by bare"));
  EXPECT_THAT(out, HasSubstr("ours: geometric mean +10.0% of 2 rows, worst +21.0% on dear"));
}

TEST_F(ProfilerReport, EndsWithTheMeanAndWorstRowOfEachSeriesBestFirst) {
  add("up", {took("a", 1), took("b", 1)}, peer_took(2));
  add("down", {took("a", 4), took("b", 0.25)}, peer_took(2));
  add("huge", {refused("a", "too large"), refused("b", "too large")});
  EXPECT_THAT(
      finished(),
      EndsWith("tn     skipped: too large\n\nSome GPU\nproblems: 2 passed, 0 failed, 1 skipped\n"
               "b: geometric mean 4.000 of 2 rows, worst 2.000 on up 1000x2000x500 f16 tn\n"
               "  under 0.90: 0 of 2 rows (0.0%)\n"
               "a: geometric mean 1.000 of 2 rows, worst 0.500 on down 1000x2000x500 f16 tn\n"
               "  under 0.90: 1 of 2 rows (50.0%)\n"));
  EXPECT_THAT(report_.failures(), IsEmpty());
}

TEST_F(ProfilerReport, GivesAlignedRowsAMeanOfTheirOwn) {
  Problem aligned = problem_labelled("even");
  aligned.k = 512;
  report_.add({9, aligned, {took("ours", 2)}, peer_took(1)});
  add("odd", {took("ours", 1)}, peer_took(8));
  EXPECT_THAT(finished(), HasSubstr("ours: geometric mean 2.000 of 2 rows"));
  EXPECT_THAT(out_.str(), HasSubstr("aligned rows alone: geometric mean 0.500 of 1 row,"));
}

TEST_F(ProfilerReport, GivesEachTypeItsOwnMeanAndWorstRow) {
  double milliseconds = 1;
  for (const Problem& problem :
       problems_in("m,n,k,type,layout,arithmetic\n16,16,16,s8,tn,\n"
                   "32,16,16,s8,tn,\n16,16,16,f32,nn,\n16,16,16,f32,nn,tf32x3\n")) {
    report_.add({++number_, problem, {took("ours", milliseconds *= 4)}, peer_took(16)});
  }
  EXPECT_THAT(finished(),
              HasSubstr("\n  s8>s32: geometric mean 2.000 of 2 rows, worst 1.000 on 32x16x16"));
  EXPECT_THAT(out_.str(), HasSubstr("\n  f32: geometric mean 0.250 of 1 row"));
  EXPECT_THAT(out_.str(), HasSubstr("\n  f32 arithmetic=tf32x3: geometric mean 0.062 of 1 row"));
}

TEST_F(ProfilerReport, GivesEachClassItsOwnMeanAndWorstRow) {
  add("thin", {took("ours", 1)}, peer_took(8));
  add("thin", {took("ours", 2)}, peer_took(1));
  add("tall", {took("ours", 1)}, peer_took(0.9));
  EXPECT_THAT(finished(), HasSubstr("\n  class thin: geometric mean 2.000 of 2 rows, worst 0.500"));
  EXPECT_THAT(out_.str(), HasSubstr("\n  class tall: geometric mean 0.900 of 1 row"));
  EXPECT_THAT(out_.str(), HasSubstr("\n  under 0.90: 1 of 3 rows (33.3%)\n"));
}

TEST_F(ProfilerReport, NamesTheRoutineThatWasThePeer) {
  add("up", {took("ours", 1)}, Measurement{"cublasSgemv", "cublasSgemv", 2});
  EXPECT_THAT(out_.str(), ContainsRegex("2.000  - +ours, beside cublasSgemv\n"));
}

TEST_F(ProfilerReport, SetsTheErrorsOfBothSidesBesideEachOther) {
  Measurement ours = took("ours", 1);
  Measurement peer = peer_took(1);
  ours.error = 1e-7;
  peer.error = 3e-7;
  add("up", {ours}, peer);
  ours.error = 0;
  add("exact", {ours}, peer);
  EXPECT_THAT(finished(), HasSubstr("  error of ours: 1.00e-07\n  error of cuBLASLt: 3.00e-07\n"));
  EXPECT_THAT(out_.str(), HasSubstr("error / that of ours: geometric mean 3.000 of 1 row,"));
}

TEST_F(ProfilerReport, AWrongResultOnEitherSideFailsAndEarnsNoRatio) {
  add("up", {with_fault(took("ours", 1), Disposition::kIncorrect, "NaN")}, peer_took(2));
  add("down", {took("ours", 1)}, with_fault(peer_took(2), Disposition::kIncorrect, "zeros"));
  EXPECT_THAT(finished(), Not(HasSubstr("geometric mean")));
  EXPECT_THAT(out_.str(), HasSubstr("wrong result from ours: NaN"));
  EXPECT_THAT(out_.str(), HasSubstr("wrong result from cuBLASLt: zeros"));
  EXPECT_THAT(report_.failures(),
              ElementsAre("2 problems failed. The first is up 1000x2000x500 f16 tn, ours: NaN"));
}

TEST_F(ProfilerReport, PassesWithoutAPeerUntilARowFails) {
  add("up", {took("ours", 1), refused("other", "too wide")});
  EXPECT_THAT(out_.str(), HasSubstr("left out: too wide"));
  EXPECT_THAT(report_.failures(), IsEmpty());
  add("down", {with_fault(took("ours", 0), Disposition::kFailed, "illegal address")});
  EXPECT_THAT(out_.str(), HasSubstr("FAILED: illegal address"));
  EXPECT_THAT(report_.failures(), ElementsAre(HasSubstr("illegal address")));
}

TEST_F(ProfilerReport, CountsAProblemOnceAndNeverCallsAnUncheckedOnePassed) {
  const Measurement unchecked = with_fault(took("ours", 1), Disposition::kNotVerified, "");
  report_.add({1, problem_labelled("up"), {unchecked}});
  report_.add({1, problem_labelled("up"), {unchecked}});
  EXPECT_THAT(finished(), HasSubstr("0 passed, 0 failed, 0 skipped, 1 not checked"));
}

TEST_F(ProfilerReport, SaysOnceWhyAProblemIsNotChecked) {
  add("up", {with_fault(took("ours", 1), Disposition::kNotVerified, "overflow")},
      with_fault(peer_took(1), Disposition::kNotVerified, "overflow"));
  EXPECT_THAT(out_.str(), EndsWith("  ours\n  not checked: overflow\n"));
}

TEST_F(ProfilerReport, PrintsThePeerAlone) {
  add("up", {}, peer_took(0.02));
  EXPECT_THAT(out_.str(), ContainsRegex("tn +- +- +20.00 +100.0 +-  - +cuBLASLt\n"));
}

TEST_F(ProfilerReport, FailsIfNothingRanAndSaysWhy) {
  add("up", {refused("ours", "no kernel")});
  EXPECT_THAT(out_.str(), HasSubstr("skipped: no kernel"));
  EXPECT_THAT(report_.failures(), ElementsAre(ContainsRegex("nothing ran.*no kernel")));
}

TEST_F(ProfilerReport, FailsIfItCannotBeWritten) {
  out_.setstate(std::ios::badbit);
  EXPECT_THROW(report_.print_summary(), std::runtime_error);
}

TEST(ProfilerRankedTable, PutsTheFastestRightResultFirst) {
  Measurement choice = took("slow", 0.04);
  choice.is_librarys_choice = true;
  choice.plan.emplace().algorithm = TW_ALGORITHM_TILED;
  const Result result = {3,
                         problem_labelled("up"),
                         {choice, with_fault(took("cheat", 0.001), Disposition::kIncorrect, "NaN"),
                          took("fast", 0.01), refused("other", "too wide")},
                         peer_took(0.02)};
  EXPECT_THAT(ranked_table(result, kRoofline),
              ElementsAre("Problem 3: up 1000x2000x500 f16 tn, bound by arithmetic",
                          "rank          us  TFLOP/s   TB/s roofline  ratio  algorithm kernel",
                          "   1       10.00    200.0   0.70      49%  2.000  -         fast",
                          "   2       20.00    100.0   0.35      24%  1.000  -         cuBLASLt",
                          "   3       40.00     50.0   0.17      12%  0.500  tiled     slow "
                          "(the library's choice)",
                          "   -        1.00   2000.0      -        -  WRONG  -         cheat",
                          "  left out: too wide", "  wrong result from cheat: NaN"));
}

TEST(ProfilerRoofline, MatchesTheDataSheets) {
  const Roofline h100 = {.architecture = 90, .sm_count = 132, .clock_ghz = 1.98};
  const Roofline a100 = {.architecture = 80, .sm_count = 108, .clock_ghz = 1.41};
  EXPECT_NEAR(h100.peak_gflops(TW_F32).value_or(0), 67e3, 200);
  EXPECT_NEAR(h100.peak_gflops(TW_F64).value_or(0), 67e3, 200);
  EXPECT_NEAR(a100.peak_gflops(TW_BF16).value_or(0), 312e3, 200);
  EXPECT_NEAR(a100.peak_gflops(TW_F64).value_or(0), 19.5e3, 200);
  EXPECT_NEAR(a100.peak_gflops(TW_TF32).value_or(0), 156e3, 200);
  EXPECT_NEAR(a100.peak_gflops(TW_U8).value_or(0), 624e3, 500);
  EXPECT_NEAR(a100.peak_gflops(TW_S4).value_or(0), 1248e3, 1000);
  EXPECT_NEAR(a100.peak_gflops(TW_B1).value_or(0), 4992e3, 4000);
  EXPECT_NEAR(a100.peak_gflops(TW_F32, TW_ARITHMETIC_TF32X3).value_or(0), 52e3, 200);
  EXPECT_EQ(a100.peak_gflops(TW_E4M3), std::nullopt);
  EXPECT_EQ(h100.peak_gflops(TW_E5M2), h100.peak_gflops(TW_S8));
  EXPECT_EQ(h100.peak_gflops(TW_CF64), h100.peak_gflops(TW_F64));
  EXPECT_EQ(Roofline{.architecture = 999}.peak_gflops(TW_F32), std::nullopt);
}

TEST(ProfilerRoofline, AThinProblemIsBoundByMemory) {
  Problem thin = problem_labelled("");
  thin.n = 1;
  EXPECT_THAT(ranked_table({1, thin, {}}, kRoofline).at(0), EndsWith("bound by memory"));
  EXPECT_DOUBLE_EQ(kRoofline.least_milliseconds(thin).value_or(0), 1003000 / 2e9);
}

TEST(ProfilerProgress, WeighsTheProblemsThatAreLeft) {
  const std::vector<double> efforts = {1, 1, 4};
  EXPECT_EQ(progress_line(efforts, 0, 0), "[------------------------------] 0/3, -:-- left");
  EXPECT_EQ(progress_line(efforts, 2, 45), "[##########--------------------] 2/3, 1:30 left");
  EXPECT_THAT(progress_line(efforts, 1, 745), EndsWith("1/3, 1:02:05 left"));
}

TEST(ProfilerProgress, WeighsAProblemByItsPlans) {
  const auto effort_with = [](const std::string& swizzles) {
    const Options options = options_of({"--mode=dry_run", "--providers=tilewright",
                                        "--kernels=auto", "--m=8", "--n=8", "--k=8", swizzles});
    const Kernels built = kernels();
    return Runner(built, options).efforts(gather_problems(built, options)).at(0);
  };
  EXPECT_DOUBLE_EQ(effort_with("--swizzle_size=1:5"), 5 * effort_with("--swizzle_size=1"));
}

TEST(ProfilerProgress, LeavesTheLineClean) {
  std::ostringstream terminal;
  Progress{&terminal, {1, 1}}.show(1);
  EXPECT_THAT(terminal.str(), HasSubstr("1/2"));
  EXPECT_THAT(terminal.str(), EndsWith("\r\033[K"));
}

TEST(ProfilerInterruptionDeathTest, TheFirstSignalAsksAndTheSecondKills) {
  const auto interrupt_twice = [] {
    std::signal(SIGINT, SIG_DFL);
    const Interruption interruption;
    const bool before = interruption.was_asked();
    std::raise(SIGINT);
    if (!before && interruption.was_asked()) std::fputs("asked", stderr);
    std::raise(SIGINT);
  };
  EXPECT_EXIT(interrupt_twice(), testing::KilledBySignal(SIGINT), "asked");
}

}  // namespace
}  // namespace tilewright::profiler
