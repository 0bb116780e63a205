#include "profiler/sweep.hpp"

#include "host/temporary_folder.hpp"
#include "profiler/operand_sets.hpp"
#include "profiler/plans.hpp"
#include "support.hpp"

namespace tilewright::profiler {
namespace {

using testing::ElementsAre;

std::vector<std::string> problems_of(const Arguments& arguments,
                                     const Kernels& built = kMadeUpKernels) {
  std::vector<std::string> found;
  const Options options = options_of(arguments);
  for (const Problem& problem : gather_problems(filter_kernels(built, options.kernels), options)) {
    found.push_back(problem.in_words());
  }
  return found;
}

const Arguments kOneSize = {"--m=1", "--n=2", "--k=3"};

tw_kernel kernel_of(const char* name, tw_type type, tw_arithmetic arithmetic = {}) {
  tw_kernel kernel = made_up_kernel(name, TW_MATH_MMA, type, TW_OP_T, 64);
  kernel.arithmetic = arithmetic;
  kernel.any_layout = arithmetic == TW_ARITHMETIC_TF32X3 ? 1 : 0;
  return kernel;
}

const tw_kernel kTf32x3 = kernel_of("tf32x3", TW_F32, TW_ARITHMETIC_TF32X3);
const tw_kernel kXor = kernel_of("xor", TW_B1);
const tw_kernel kAnd = kernel_of("and", TW_B1, TW_ARITHMETIC_AND);

TEST(ProfilerSweep, AsksForEachKernelsOwnSums) {
  tw_kernel short_sums = kernel_of("short", TW_F16);
  short_sums.accumulator = TW_F16;
  EXPECT_THAT(problems_of(kOneSize, {&short_sums, &kTf32x3, &kXor, &kAnd}),
              ElementsAre("1x2x3 f16 tn accumulator=f16", "1x2x3 f32 tn arithmetic=tf32x3",
                          "1x2x3 b1>s32 tn", "1x2x3 b1>s32 tn arithmetic=and"));
}

TEST(ProfilerSweep, APlainKernelServesAPermissionButNotAnotherProduct) {
  EXPECT_THAT(problems_of(kOneSize + Arguments{"--arithmetic=tf32x3"}),
              ElementsAre("1x2x3 f32 nn arithmetic=tf32x3", "1x2x3 bf16 tn"));
  EXPECT_THAT([] { problems_of({"--arithmetic=and"}, {&kXor}); }, throws_saying("fit none"));
  EXPECT_THAT([] { problems_of({"--arithmetic=default"}, {&kTf32x3}); },
              throws_saying("--D=f32:column --arithmetic=tf32x3"));
}

TEST(ProfilerSweep, GivesARepackingKernelTheLayoutsThatAreNamed) {
  EXPECT_THAT(
      problems_of(kOneSize + Arguments{"--A=*:row,*:column", "--B=*:row"}, {&kTf32x3, &kXor}),
      ElementsAre("1x2x3 f32 tt arithmetic=tf32x3", "1x2x3 f32 nt arithmetic=tf32x3"));
}

TEST(ProfilerSweep, ConjugatesOnlyComplexOperands) {
  const tw_kernel complex = kernel_of("complex", TW_CF32);
  EXPECT_THAT(problems_of(kOneSize + Arguments{"--conjugate=none,a,b,both", "--batching=pointers"},
                          {&complex, &kSimt}),
              ElementsAre("1x2x3 cf32 tn batching=pointers", "1x2x3 cf32 cn batching=pointers",
                          "1x2x3 cf32 tr batching=pointers", "1x2x3 cf32 cr batching=pointers",
                          "1x2x3 f32 nn batching=pointers"));
}

TEST(ProfilerSweep, AWorkloadTakesAnArithmeticFromTheFlagOrTheChosenKernels) {
  const test::TemporaryFolder folder;
  folder.write("w.csv", "m,n,k,type,layout\n1,2,3,f32,nn\n1,2,3,f64,nn\n");
  const auto rows_with = [&](const Arguments& flags) {
    return problems_of(Arguments{"--workload", folder.path("w.csv")} + flags, {&kSimt, &kTf32x3});
  };
  const std::string permitted = "1x2x3 f32 nn arithmetic=tf32x3";
  EXPECT_THAT(rows_with({}), ElementsAre("1x2x3 f32 nn", "1x2x3 f64 nn"));
  EXPECT_EQ(rows_with({"--kernels=*"}), rows_with({}));
  EXPECT_THAT(rows_with({"--kernels=tf32x3"}), ElementsAre(permitted, "1x2x3 f64 nn"));
  EXPECT_THAT(rows_with({"--arithmetic=default,tf32x3"}),
              ElementsAre("1x2x3 f32 nn", permitted, "1x2x3 f64 nn"));
}

class ProfilerVariants : public testing::Test {
 protected:
  ProfilerVariants() {
    fused_.epilogue = &kFused;
    gated_.epilogue = &kGated;
    own_.epilogue = &kOwn;
    own_.grouped = 1;
    folder_.write("w.csv", "m,n,k,type,layout,bias\n1,2,3,e4m3,tn,\n1,2,3,e4m3,tn,column\n");
  }

  // What follows the sizes, types and layout of each problem.
  [[nodiscard]] std::vector<std::string> details(const Arguments& flags) const {
    std::vector<std::string> found = problems_of(flags, {&fused_, &gated_, &blocks_, &own_});
    for (std::string& words : found) words = trimmed(words.substr(words.find(" tn") + 3));
    return found;
  }

  static constexpr tw_epilogue kFused = {0, "fused", nullptr, nullptr, nullptr, 0};
  static constexpr tw_epilogue kGated = {0, "gated", nullptr, nullptr, nullptr, 0};
  static constexpr tw_epilogue kOwn = {0, "mine", "-acc", "acc neg", nullptr, 0};
  tw_kernel fused_ = kernel_of("fused", TW_E4M3);
  tw_kernel gated_ = kernel_of("gated", TW_E4M3);
  tw_kernel blocks_ = kernel_of("blocks", TW_E4M3, TW_ARITHMETIC_BLOCKSCALE);
  tw_kernel own_ = kernel_of("own", TW_E4M3);
  test::TemporaryFolder folder_;
  Arguments workload_ = {"--workload", folder_.path("w.csv")};
};

TEST_F(ProfilerVariants, ChosenKernelsGetWhatTheyRequire) {
  EXPECT_THAT(
      details({"--kernels=*"}),
      ElementsAre("", "activation=silu gate=true",
                  "arithmetic=blockscale a_scale=block b_scale=block", "groups=8 epilogue=mine"));
  EXPECT_THAT(details({"--kernels=gated", "--activation=gelu"}),
              ElementsAre("activation=gelu gate=true"));
  EXPECT_THAT(details(workload_ + Arguments{"--kernels=gated"}),
              ElementsAre("activation=silu gate=true", "bias=column activation=silu gate=true"));
}

TEST_F(ProfilerVariants, OtherwiseOnlyFlagsAddThem) {
  EXPECT_THAT(details({}), ElementsAre(""));
  EXPECT_THAT(details({"--bias=none,row", "--amax"}),
              ElementsAre("amax=true", "bias=row amax=true"));
  EXPECT_THAT(details({"--gate=false,true"}), ElementsAre("", "gate=true"));
  EXPECT_THAT(details({"--b_scale=block:k"}),
              ElementsAre("arithmetic=blockscale a_scale=block:k b_scale=block:k"));
  EXPECT_THAT(details({"--epilogue=mine"}), ElementsAre("groups=8 epilogue=mine"));
  EXPECT_EQ(kernels_for_operands({&fused_, &gated_, &blocks_, &own_}, Options()).size(), 4);
}

TEST_F(ProfilerVariants, FlagsFillWhatTheRowsOfAWorkloadLeaveOpen) {
  EXPECT_THAT(details(workload_ + Arguments{"--bias", "row", "--activation", "relu"}),
              ElementsAre("bias=row activation=relu", "bias=column activation=relu"));
  EXPECT_THAT([&] { static_cast<void>(details(workload_ + Arguments{"--epilogue=mine"})); },
              throws_saying("bias=column epilogue=mine: a manifest's epilogue goes with no bias"));
}

TEST_F(ProfilerVariants, ASweepLeavesOutWhatContradictsItself) {
  EXPECT_THAT(details({"--kernels=gated,own", "--beta=1"}),
              ElementsAre("groups=8 epilogue=mine beta=1"));
  EXPECT_THAT([&] { static_cast<void>(details({"--gate", "--beta=1"})); },
              throws_saying("beta must be 0"));
  EXPECT_THAT([&] { static_cast<void>(details({"--epilogue=other"})); },
              throws_saying("--D=bf16:column --groups=8 --epilogue=mine"));
  EXPECT_THAT([] { options_of({"--bias=rows"}); }, throws_saying("--bias is \"rows\""));
}

TEST_F(ProfilerVariants, AMissingKernelIsNamedWithThem) {
  EXPECT_THAT(
      [&] { kernels_for(problem_with("a_scale=block groups=2 gate=true"), {&gated_}, Options()); },
      throws_saying("*_e4m3_f32_bf16_tn_*_blockscale*_grouped*_epi_gated"));
}

TEST(ProfilerSweep, IsTheProductOfTheLists) {
  EXPECT_THAT(problems_of({"--A=f32", "--m=1,2", "--n=3:4", "--k=5"}),
              ElementsAre("1x3x5 f32 nn", "2x3x5 f32 nn", "1x4x5 f32 nn", "2x4x5 f32 nn"));
  EXPECT_THAT(
      problems_of(kOneSize + Arguments{"--A=f32", "--alpha=1,2", "--beta=3", "--batch_count=1,4"}),
      ElementsAre("1x2x3 f32 nn beta=3", "1x2x3 f32 nn alpha=2 beta=3",
                  "1x2x3 f32 nn beta=3 batches=4", "1x2x3 f32 nn alpha=2 beta=3 batches=4"));
  EXPECT_EQ(problems_of({"--random=5", "--beta=0,1"}).size(), 10);
}

TEST(ProfilerSweep, HasEachAllowedTypeAndLayoutOnce) {
  EXPECT_THAT(problems_of(kOneSize), ElementsAre("1x2x3 f32 nn", "1x2x3 bf16 tn"));
  EXPECT_THAT(problems_of(kOneSize + Arguments{"--A=*:row"}), ElementsAre("1x2x3 bf16 tn"));
  EXPECT_THAT(problems_of(kOneSize + Arguments{"--C=f32:column"}), ElementsAre("1x2x3 f32 nn"));
  EXPECT_THAT(kernels_for_operands(kMadeUpKernels, options_of({"--B=bf16"})),
              ElementsAre(&kNarrow, &kWide));
}

TEST(ProfilerSweep, ARowMajorResultIsServedByTheTransposedKernel) {
  const std::vector<Problem> problems = gather_problems(
      kMadeUpKernels, options_of({"--A=bf16:row", "--B=bf16:column", "--C=bf16:row"}));
  ASSERT_EQ(problems.size(), 1);
  EXPECT_THAT(problems[0].operand_names(), ElementsAre("bf16:row", "bf16:column", "bf16:row"));
  EXPECT_TRUE(problems[0].fits(kWide));
}

TEST(ProfilerSweep, SaysWhatTheKernelsHaveIfNoneFits) {
  for (const Arguments& flags : {Arguments{"--A=bf16:column"}, {"--C=f32", "--D=bf16"}}) {
    EXPECT_THAT([&] { problems_of(flags); },
                throws_saying("--A=bf16:row --B=bf16:column --D=bf16:column"));
  }
}

TEST(ProfilerSweep, RefusesABillionProblemsAndStatesTheLimit) {
  EXPECT_THAT([] { problems_of({"--A=f32", "--m=1:1000", "--n=1:1000", "--k=1:1000"}); },
              throws_saying("1000000000 problems, and the limit is 100000"));
}

TEST(ProfilerSweep, GivesEveryProblemTheData) {
  const Options options =
      options_of({"--dist=identity", "--seed=7", "--constant=b", "--sm-count=8"});
  for (const Problem& problem : gather_problems(kMadeUpKernels, options)) {
    EXPECT_EQ(problem.fill, (Fill{util::Distribution::identity(), 7}));
    EXPECT_EQ(problem.constant, TW_CONSTANT_B);
    EXPECT_EQ(arguments_of(problem).sm_limit, 8);
  }
}

TEST(ProfilerSweep, TimesEachKernelOrTheLibrarysChoice) {
  const Kernels one = {kernels().front()};
  const std::string name = one[0]->name;
  const auto plans_of = [&](const Arguments& arguments) {
    const Problem problem = gather_problems(one, Options()).front();
    std::vector<std::string> found;
    for (const Plan& plan : plans_for(problem, one, options_of(arguments))) {
      found.push_back(describe(plan));
    }
    return found;
  };
  EXPECT_THAT(plans_of({}), ElementsAre(name));
  EXPECT_THAT(plans_of({"--workload=w", "--accum=f32"}), ElementsAre(name));
  EXPECT_THAT(plans_of({"--tile_width=0,64"}), ElementsAre(name, name + " width=64"));
  EXPECT_THAT(plans_of({"--kernels=auto,*"}), ElementsAre("automatic", name));
  for (const char* flag :
       {"--kernels=auto", "--workload=w", "--random=1", "--sustain=2", "--elementwise"}) {
    EXPECT_THAT(plans_of({flag}), ElementsAre("automatic")) << flag;
  }
  EXPECT_THAT(
      plans_of({"--kernels=auto", "--split_k_mode=none,serial", "--split_k_slices=2:3"}),
      ElementsAre("automatic split=none", "automatic split=serial:2", "automatic split=serial:3"));
}

TEST(ProfilerSweep, RunsEachKernelInTheClustersAskedFor) {
  const Kernels all = kernels();
  const auto found = std::ranges::find_if(all, [](auto* one) { return chooses_cluster(*one); });
  if (found == all.end()) GTEST_SKIP() << "no kernel that was built leaves its cluster open";
  const Kernels one = {*found};
  const std::string name = one[0]->name;
  const Options options = options_of({"--kernels=auto,*", "--cluster_m=1,2"});
  std::vector<std::string> plans;
  for (const Plan& plan : plans_for(gather_problems(one, options).front(), one, options)) {
    plans.push_back(describe(plan));
  }
  EXPECT_THAT(plans, ElementsAre("automatic", name + " cluster=1x1", name + " cluster=2x1"));
}

TEST(ProfilerSweep, DescribesTheClusterUnlessTheKernelFixesIt) {
  const std::string name = kFlexible.name;
  Plan plan = in_clusters_of(2, 4);
  plan.tile_width = 64;
  plan.split = TW_SPLIT_NONE;
  EXPECT_EQ(describe(plan), name + " width=64 cluster=2x4 split=none");
  EXPECT_EQ(describe(in_clusters_of(1, 1)), name + " cluster=1x1");
  EXPECT_EQ(describe(Plan(&kFlexible)), name);
  EXPECT_EQ(describe(in_clusters_of(2, 1, kWide)), kWide.name);
}

}  // namespace
}  // namespace tilewright::profiler
