// Whole runs that need no GPU, with whichever kernels were built.
#include "host/temporary_folder.hpp"
#include "measure/cublaslt.hpp"
#include "profiler/support.hpp"

namespace tilewright::profiler {
namespace {

using testing::HasSubstr;
using testing::StartsWith;

class ProfilerCommand : public testing::Test {
 protected:
  static void expect_refusal(const Arguments& arguments, const std::string& cause) {
    const Transcript run = run_profiler(arguments);
    EXPECT_FALSE(run.succeeded);
    EXPECT_THAT(run.err, HasSubstr(cause));
  }

  test::TemporaryFolder folder_;
  std::string kernel_ = kernels().front()->name;
  Arguments to_csv_ = {"--output", folder_.path("x")};
};

TEST_F(ProfilerCommand, GivesItsVersion) {
  const Transcript run = run_profiler({"--version"});
  EXPECT_TRUE(run.succeeded);
  EXPECT_THAT(run.out, HasSubstr(tw_version()));
}

TEST_F(ProfilerCommand, EnumeratesKernelsWithFlagsThatChooseThem) {
  const Transcript run = run_profiler({"--mode=enumerate", "--kernels", kernel_});
  ASSERT_TRUE(run.succeeded) << run.err;
  EXPECT_THAT(run.out, StartsWith(kernel_ + " "));
  std::istringstream first_line(run.out.substr(0, run.out.find('\n')));
  Arguments flags = {"--mode=enumerate"};
  for (std::string word; first_line >> word;) {
    if (word.starts_with("--")) flags.push_back(word);
  }
  EXPECT_GT(flags.size(), 10);
  EXPECT_THAT(run_profiler(flags).out, HasSubstr(kernel_ + " "));
}

TEST_F(ProfilerCommand, ADryRunWritesARowForEachProblemAndNoTime) {
  const Transcript run =
      run_profiler(to_csv_ + Arguments{"--mode=dry_run", "--kernels", kernel_, "--m=64:128:64",
                                       "--n=8", "--k=16", "--report-not-run", "--verbose=false"});
  EXPECT_EQ(run.out, "");
  const std::vector<Record> rows = records_of(folder_.read("x.gemm.csv"));
  ASSERT_EQ(rows.size(), 2) << run.err;
  EXPECT_EQ(rows[1].at("Problem"), "2");
  EXPECT_EQ(rows[1].at("m"), "128");
  EXPECT_EQ(rows[1].at("Operation"), kernel_);
  EXPECT_EQ(rows[1].at("Runtime"), "");
}

TEST_F(ProfilerCommand, RowsNameTheMethodAndAVoidC) {
  const auto row_with = [&](const Arguments& flags) {
    run_profiler(to_csv_ + flags + Arguments{"--mode=dry_run", "--report-not-run"});
    return records_of(folder_.read("x.gemm.csv")).at(0);
  };
  EXPECT_EQ(row_with({"--dist=gaussian,stddev:1,scale:-1", "--rounds=3"}).at("Method"), "");
  EXPECT_EQ(row_with({"--dist=Uniform,max:3,min:0", "--sustain=2.0", "--elementwise",
                      "--constant=B", "--batch-invariant"})
                .at("Method"),
            "batch-invariant constant=b elementwise sustain=2 dist=uniform min:0 max:3 scale:0");
  EXPECT_EQ(row_with({"--sm-count=16"}).at("Method"), "sm-count=16");
  EXPECT_EQ(row_with({"--C=void"}).at("C"), "void:column");
}

TEST_F(ProfilerCommand, ADryRunSaysWhatTheHostCannotCheck) {
  const Arguments dry = {"--mode=dry_run", "--kernels=auto"};
  const Transcript run = run_profiler(dry + Arguments{"--verification-providers=host,device"});
  EXPECT_TRUE(run.succeeded) << run.err;
  EXPECT_THAT(run.out, HasSubstr("the host's reference is left out: it takes at most 8.6 GFLOP"));
  expect_refusal(dry + Arguments{"--verification-providers=host"}, "at most 8.6 GFLOP");
}

TEST_F(ProfilerCommand, ADryRunSaysThatItWritesNoPage) {
  const Transcript run = run_profiler({"--mode=dry_run", "--report", folder_.path("x.html")});
  EXPECT_THAT(run.out + run.err,
              HasSubstr(run.succeeded ? "x.html, as nothing was timed" : "without Chart.js"));
}

TEST_F(ProfilerCommand, EnumeratesTheKernelsOfAWorkload) {
  const tw_kernel& first = *kernels().front();
  const Arguments list = {"--mode=enumerate", "--workload", folder_.path("w.csv")};
  const std::string unserved = "m,n,k,type,layout,output\n8,8,8,s4,nn,cf64\n";
  folder_.write("w.csv", unserved);
  expect_refusal(list, "none of the chosen kernels has the types and layout");
  const auto letter = [](tw_op op) { return op == TW_OP_N ? "n" : "t"; };
  folder_.write("w.csv", unserved + csv_line({"8", "8", "8", tw_type_name(first.a_type),
                                              std::string(letter(first.op_a)) + letter(first.op_b),
                                              tw_type_name(first.d_type)}));
  EXPECT_THAT(run_profiler(list + Arguments{"--kernels", kernel_}).out, StartsWith(kernel_ + " "));
}

TEST_F(ProfilerCommand, SaysWhyNoKernelFittedAWorkload) {
  folder_.write("w.csv", "m,n,k,type,layout,output\n8,8,8,s4,nn,cf64\n");
  const Arguments dry = {"--mode=dry_run", "--verbose=false", "--workload", folder_.path("w.csv")};
  expect_refusal(dry, "d.type is cf64");
  folder_.write("w.csv", "m,n,k,type,layout,groups\n8,8,8,cf32,tn,2\n");
  expect_refusal(dry, "no kernel that was built serves cf32_cf32_cf32_tn_grouped");
}

TEST_F(ProfilerCommand, ASkippedProblemFailsTheRunOnlyOnRequest) {
  const Arguments dry = {"--mode=dry_run", "--kernels", kernel_};
  ASSERT_TRUE(run_profiler(dry + to_csv_ + Arguments{"--error-on-no-match"}).succeeded);
  folder_.write("w.csv", "label,m,n,k,type,layout,output\nodd,8,8,8,s4,nn,cf64\n");
  const Arguments both =
      dry + Arguments{"--workload", folder_.path("x.gemm.csv"), folder_.path("w.csv")};
  EXPECT_TRUE(run_profiler(both).succeeded);
  for (const char* flag : {"--error-on-no-match", "--error-if-nothing-is-profiled"}) {
    expect_refusal(both + Arguments{flag}, "1 problem could not run. The first is odd 8x8x8");
  }
}

TEST_F(ProfilerCommand, ARunThatCannotStartLeavesTheOldResults) {
  folder_.write("x.gemm.csv", "precious");
  const std::pair<Arguments, std::string> cases[] = {
      {{"--nonsense"}, "--nonsense"},
      {{"--kernels=typo*"}, "typo*"},
      {{"--cta_m=7"}, "--cta_m fits no kernel"},
      {{"--baseline", folder_.path("absent.csv")}, "absent.csv"},
      {{"--junit-output=no/such/x"}, "no/such/x.gemm.junit.xml"},
      {{"--append"}, "--append needs the same columns"},
      {{"--device=999"}, "cannot use GPU 999"}};
  for (const auto& [flags, cause] : cases) expect_refusal(to_csv_ + flags, cause);
  EXPECT_EQ(folder_.read("x.gemm.csv"), "precious");
}

TEST_F(ProfilerCommand, RefusesAnUnwritableFileBeforeItNeedsAGpu) {
  expect_refusal({"--tune=no/such/mine.json"}, "no/such/mine.json");
  expect_refusal({"--output=no/such/x"}, "no/such/x.gemm.csv");
}

TEST_F(ProfilerCommand, RunsCublasAloneOnlyIfItWasBuiltIn) {
  const Transcript run = run_profiler({"--mode=dry_run", "--providers=cublas"});
  EXPECT_EQ(run.succeeded, CublasLt::is_built());
  EXPECT_THAT(run.out + run.err, HasSubstr(run.succeeded ? "beside cuBLASLt" : "without cuBLASLt"));
}

}  // namespace
}  // namespace tilewright::profiler
