// Whole runs on the GPU of epilogues, scales, gates and groups, with whichever kernels were built.
#include <fnmatch.h>

#include "host/temporary_folder.hpp"
#include "profiler/support.hpp"
#include "testbed/device_test.hpp"

namespace tilewright::profiler {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;

// Of 16 bits, since cuBLASLt has the most forms for such a D.
const tw_kernel* kernel_like(const std::string& pattern) {
  return test::runnable_variants("kernel like " + pattern,
                                 [&](const tw_kernel& one) {
                                   return fnmatch(pattern.c_str(), one.name, 0) == 0 &&
                                          tw_type_bits(one.d_type) == 16;
                                 })
      .back();
}

std::string run_passing(const tw_kernel* kernel, const Arguments& flags) {
  const Transcript run = run_profiler(
      Arguments{"--kernels", kernel->name, "--m=1280", "--n=520", "--k=640", "--rounds=2"} + flags);
  EXPECT_TRUE(run.succeeded) << run.out << run.err;
  EXPECT_THAT(run.out, ContainsRegex("[1-9][0-9]* passed, 0 failed, 0 skipped\n"));
  return run.out;
}

DEVICE_TEST(ProfilerEpilogueArguments, L0_EachVariantRunsWithNoFurtherFlags) {
  std::map<std::string, const tw_kernel*> of_variants;
  for (const tw_kernel* one :
       test::runnable_variants("kernel", [](const tw_kernel&) { return true; })) {
    const bool has_blocks = one->arithmetic == TW_ARITHMETIC_BLOCKSCALE;
    of_variants[std::string(has_blocks ? "blockscale " : "") +
                (one->grouped != 0 ? "grouped " : "") +
                (one->epilogue != nullptr ? one->epilogue->name : "")] = one;
  }
  for (const auto& [variants, one] : of_variants) {
    SCOPED_TRACE(one->name);
    run_passing(one, {});
  }
}

DEVICE_TEST(ProfilerEpilogueArguments, L0_ChecksEveryStepOfTheStandardEpilogue) {
  run_passing(kernel_like("*_bf16_f32_bf16_tn_*[0-9]_epi_fused"),
              {"--bias=row,column:f32", "--activation=gelu_tanh,clamp", "--a_scale=none,row",
               "--b_scale=column", "--d_scale=tensor", "--amax", "--scalars=device", "--alpha=0.5",
               "--beta=2"});
}

DEVICE_TEST(ProfilerEpilogueArguments, L0_ComparesWithThePeersFusedFormAndThePlainProduct) {
  const std::string out = run_passing(kernel_like("*_bf16_f32_bf16_tn_*[0-9]_epi_fused"),
                                      {"--bias=row", "--activation=relu,gelu_tanh", "--overhead"});
  EXPECT_THAT(out, ContainsRegex(" geometric mean [.0-9]+ of 2 rows|built without cuBLASLt"));
  EXPECT_THAT(out, ContainsRegex("overhead of [^\n]*: geometric mean [-+][.0-9]+% of 2 rows"));
}

DEVICE_TEST(ProfilerEpilogueArguments, L1_ScalesFp8InEitherOrder) {
  const Arguments orders = {"--D=*:column,*:row"};
  run_passing(kernel_like("*_e4m3_f32_*[0-9]_epi_fused"),
              orders + Arguments{"--a_scale=tensor,row", "--b_scale=tensor,column"});
  run_passing(kernel_like("*_blockscale*"), orders + Arguments{"--a_scale=block,block:k"});
}

DEVICE_TEST(ProfilerEpilogueArguments, L1_EveryReferenceKnowsGatesAndGroups) {
  const Arguments flags = {"--profiling-enabled=false", "--verification-providers=device,host",
                           "--errors", "--D=*:column,*:row"};
  run_passing(kernel_like("*_epi_gated"), flags + Arguments{"--bias=row"});
  run_passing(kernel_like("*_grouped*"), flags + Arguments{"--groups=3,300:skewed"});
}

DEVICE_TEST(ProfilerEpilogueArguments, L1_TunesAndNamesTheVariants) {
  const test::TemporaryFolder folder;
  for (const auto& [pattern, field] : {std::pair("*_epi_gated", R"("epilogue": "gated")"),
                                       std::pair("*_grouped*", R"("groups": 8)")}) {
    const Transcript run =
        run_profiler({"--kernels", kernel_like(pattern)->name, "--m=4096", "--n=512,768", "--k=512",
                      "--tune", folder.path("t.json")});
    EXPECT_TRUE(run.succeeded) << run.out << run.err;
    EXPECT_THAT(folder.read("t.json"), HasSubstr(field));
  }
}

}  // namespace
}  // namespace tilewright::profiler
