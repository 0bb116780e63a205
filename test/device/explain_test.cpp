// What the library says about its choice, when asked and only then.

#include <gmock/gmock.h>

#include <cstdlib>

#include "testbed/device_test.hpp"
#include "testbed/new_process.hpp"
#include "testbed/testbed.hpp"

namespace tilewright::test {
namespace {

using std::to_string;
using testing::HasSubstr;

const Case kLogged{.m = 150, .n = 70, .k = 300};

void expect_agreement(const Gemm& args, const Plan& wanted) {
  const Plan chosen = args.select(wanted);
  const std::string text = args.explain(wanted);
  const std::string choice = text.substr(0, text.find('\n'));  // The rest names the runners-up.
  const std::string split = std::string(tw_split_name(chosen.split)) + " split in " +
                            to_string(chosen.split_count) + ", ";
  EXPECT_THAT(choice,
              HasSubstr(to_string(args.m) + "x" + to_string(args.n) + "x" + to_string(args.k)));
  EXPECT_THAT(choice, HasSubstr(" " + to_string(chosen.workspace_bytes) + " bytes of scratch"));
  const tw_kernel& kernel = *chosen.kernel;
  EXPECT_THAT(choice,
              HasSubstr(tw_algorithm_name(chosen.algorithm) + std::string(", ") + kernel.name));
  if (is_skinny(kernel)) {
    EXPECT_EQ(choice.find(split) == std::string::npos, chosen.split == TW_SPLIT_NONE) << choice;
    return;
  }
  const bool narrowed =
      chosen.tile_width != 0 &&
      chosen.tile_width < (kernel.least_tile.m < kernel.tile.m ? kernel.tile.m : kernel.tile.n);
  const std::string width = narrowed ? " narrowed to " + to_string(chosen.tile_width) : "";
  const std::string cluster =
      chosen.cluster.m * chosen.cluster.n > kernel.cluster.m * kernel.cluster.n
          ? " in clusters of " + to_string(chosen.cluster.m) + "x" + to_string(chosen.cluster.n)
          : "";
  EXPECT_THAT(choice, HasSubstr(kernel.name + width + cluster + ", " +
                                (chosen.split == TW_SPLIT_NONE ? "" : split) + "bands of " +
                                to_string(chosen.band_width) + " along " +
                                (chosen.raster == TW_RASTER_ALONG_M ? "m" : "n")));
}

FAMILY_TEST(Explain, L1_agrees_with_select) {
  for (const Case& product :
       {Case{.m = 4096, .n = 2048, .k = 1024}, Case{.m = 4096, .n = 8, .k = 4096},
        Case{.m = 60, .n = 50, .k = 30000, .sm_limit = 7},
        Case{.m = 901, .n = 77, .k = 555, .order = TW_ROW_MAJOR}.stored(kOdd)}) {
    const Gemm args = arguments_of(*kernel, product);
    expect_agreement(args, Plan());
    expect_agreement(args, Plan(kernel));
    expect_agreement(args, plan_of(kernel, product.split_in(3, TW_SPLIT_PARALLEL)));
  }
}

FAMILY_TEST(Explain, L1_launches_nothing) {
  Testbed testbed;
  EXPECT_THAT(testbed.prepare(kernel, kLogged).explain(testbed.plan()), HasSubstr(kernel->name));
  EXPECT_TRUE(testbed.untouched());
}

DEVICE_TEST(Explain, L1_the_log_prints_it) {
  const tw_kernel* kernel = runnable_kernels().back();
  const std::string explanation = arguments_of(*kernel, kLogged).explain(plan_of(kernel, kLogged));
  expect_in_new_process(
      [&] {
        setenv("TILEWRIGHT_LOG", "1", 1);
        return Testbed().run(kernel, kLogged);
      },
      testing::Eq("tilewright: " + explanation));
}

DEVICE_TEST(Explain, L1_nothing_is_printed_without_the_log) {
  const tw_kernel* kernel = runnable_kernels().back();
  expect_in_new_process(
      [&] {
        unsetenv("TILEWRIGHT_LOG");
        return Testbed().run(kernel, kLogged);
      },
      testing::IsEmpty());
}

}  // namespace
}  // namespace tilewright::test
