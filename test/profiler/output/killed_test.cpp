#include <csignal>

#include "host/temporary_folder.hpp"
#include "profiler/support.hpp"
#include "report/result_files.hpp"

namespace tilewright::profiler {
namespace {

TEST(ProfilerKilled, KeepsItsRowsAndLeavesNoReport) {
  const test::TemporaryFolder folder;
  const auto measure_two_and_die = [&] {
    const Options options =
        options_of({"--output", folder.path("x"), "--junit-output", folder.path("x")});
    ResultFiles files(options, {});
    for (const int number : {1, 2}) files.add({number, problem_labelled(""), {took("ours", 1)}});
    std::raise(SIGKILL);
  };
  testing::GTEST_FLAG(death_test_style) = "fast";  // The child must write into this folder.
  EXPECT_EXIT(measure_two_and_die(), testing::KilledBySignal(SIGKILL), "");
  const std::string rows = folder.read("x.gemm.csv");
  EXPECT_EQ(records_of(rows).size(), 2U);
  EXPECT_THAT(rows, testing::EndsWith("\n"));
  EXPECT_FALSE(std::filesystem::exists(folder.path("x.gemm.junit.xml")));
}

}  // namespace
}  // namespace tilewright::profiler
