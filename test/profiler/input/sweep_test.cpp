#include "sweep/sweep.hpp"

#include "formats/tuning_file.hpp"
#include "host/temporary_folder.hpp"
#include "problem/call.hpp"
#include "profiler/support.hpp"
#include "sweep/kernel_properties.hpp"
#include "sweep/plans.hpp"

namespace tilewright::profiler {
namespace {

using testing::ElementsAre;

std::vector<std::string> problems_of(const Arguments& arguments, const Kernels& built) {
  std::vector<std::string> found;
  const Options options = options_of(arguments);
  for (const Problem& problem : gather_problems(filter_kernels(built, options.kernels), options)) {
    found.push_back(problem.in_words());
  }
  return found;
}

const Arguments kOneSize = {"--m=1", "--n=2", "--k=3"};

class ProfilerSweep : public BuiltKernelsTest {
 protected:
  [[nodiscard]] std::vector<std::string> swept(const Arguments& arguments) const {
    return problems_of(arguments, usual_);
  }

  const tw_kernel* f32_ = built_like("sm??_simt_f32_f32_f32_nn_*[0-9]");
  const tw_kernel* bf16_ = built_like("sm90_wgmma_bf16_f32_bf16_tn_128x*[0-9]");
  Kernels usual_ = {f32_, bf16_};
};

class ProfilerArithmetics : public ProfilerSweep {
 protected:
  const tw_kernel* tf32x3_ = built_like("sm90_wgmma_f32_f32_f32_tn_*_tf32x3*");
  const tw_kernel* and_ = built_like("*_b1_s32_s32_tn_*_and");
  const tw_kernel* f16_sums_ = built_like("*_f16_f16_f16_tn_*[0-9]");
  const tw_kernel* complex_ = built_like("*_cf64_cf64_cf64_nt_*");
};

TEST_F(ProfilerArithmetics, AreEachKernelsOwn) {
  EXPECT_THAT(problems_of(kOneSize, {f16_sums_, tf32x3_, and_}),
              ElementsAre("1x2x3 f16 tn accumulator=f16", "1x2x3 f32 tn arithmetic=tf32x3",
                          "1x2x3 b1>s32 tn arithmetic=and"));
}

TEST_F(ProfilerArithmetics, APlainKernelServesAPermissionButNotAnotherProduct) {
  EXPECT_THAT(swept(kOneSize + Arguments{"--arithmetic=tf32x3"}),
              ElementsAre("1x2x3 f32 nn arithmetic=tf32x3", "1x2x3 bf16 tn"));
  EXPECT_THAT([&] { problems_of({"--arithmetic=default"}, {and_}); }, throws_saying("fit none"));
  EXPECT_THAT([&] { problems_of({"--arithmetic=default"}, {tf32x3_}); },
              throws_saying("--D=f32:column --arithmetic=tf32x3"));
}

TEST_F(ProfilerArithmetics, ARepackingKernelGetsTheLayoutsThatAreNamed) {
  EXPECT_THAT(problems_of(kOneSize + Arguments{"--A=*:row,*:column", "--B=*:row"}, {tf32x3_, and_}),
              ElementsAre("1x2x3 f32 tt arithmetic=tf32x3", "1x2x3 f32 nt arithmetic=tf32x3"));
}

TEST_F(ProfilerArithmetics, OnlyComplexOperandsAreConjugated) {
  EXPECT_THAT(problems_of(kOneSize + Arguments{"--conjugate=none,a,b,both", "--batching=pointers"},
                          {complex_, f32_}),
              ElementsAre("1x2x3 cf64 nt batching=pointers", "1x2x3 cf64 rt batching=pointers",
                          "1x2x3 cf64 nc batching=pointers", "1x2x3 cf64 rc batching=pointers",
                          "1x2x3 f32 nn batching=pointers"));
}

TEST_F(ProfilerArithmetics, AWorkloadTakesOneFromTheFlagOrTheChosenKernels) {
  const test::TemporaryFolder folder;
  folder.write("w.csv", "m,n,k,type,layout\n1,2,3,f32,nn\n1,2,3,f64,nn\n");
  const auto rows_with = [&](const Arguments& flags) {
    return problems_of(Arguments{"--workload", folder.path("w.csv")} + flags, {f32_, tf32x3_});
  };
  const std::string permitted = "1x2x3 f32 nn arithmetic=tf32x3";
  EXPECT_THAT(rows_with({}), ElementsAre("1x2x3 f32 nn", "1x2x3 f64 nn"));
  EXPECT_EQ(rows_with({"--kernels=*"}), rows_with({}));
  EXPECT_THAT(rows_with({"--kernels=*_tf32x3*"}), ElementsAre(permitted, "1x2x3 f64 nn"));
  EXPECT_THAT(rows_with({"--arithmetic=default,tf32x3"}),
              ElementsAre("1x2x3 f32 nn", permitted, "1x2x3 f64 nn"));
}

TEST_F(ProfilerArithmetics, ASignatureChoosesTheKernelsThatServeIt) {
  const auto chosen_by = [&](const std::string& signature) {
    return filter_kernels({f32_, bf16_, tf32x3_}, options_of({"--kernels", signature}).kernels);
  };
  EXPECT_THAT(chosen_by("f32_f32_f32_nn"), ElementsAre(f32_));
  EXPECT_THAT(chosen_by("f32_f32_f32_nn_tf32x3"), ElementsAre(f32_, tf32x3_));
  EXPECT_THAT(chosen_by("f32_f32_f32_tt_tf32x3,BF16_F32_BF16_TN"), ElementsAre(bf16_, tf32x3_));
  EXPECT_THAT([&] { chosen_by("f32_f32_f32_nn_epi_fused"); }, throws_saying("or signature"));
}

class ProfilerVariants : public BuiltKernelsTest {
 protected:
  ProfilerVariants() {
    folder_.write("w.csv", "m,n,k,type,layout,bias\n1,2,3,bf16,tn,\n1,2,3,bf16,tn,column\n");
  }

  // What follows the sizes, types and layout of each problem.
  [[nodiscard]] std::vector<std::string> details(const Arguments& flags) const {
    std::vector<std::string> found = problems_of(flags, all_);
    for (std::string& words : found) words = trimmed(words.substr(words.find(" tn") + 3));
    return found;
  }

  const tw_kernel* fused_ = built_like("sm90_wgmma_bf16_f32_*_tn_*[0-9]_epi_fused");
  const tw_kernel* gated_ = built_like("*_bf16_f32_bf16_tn_*_grouped_epi_gated");
  const tw_kernel* blocks_ = built_like("*_e4m3_f32_bf16_tn_*_blockscale_grouped_epi_gated");
  const tw_kernel* own_ = built_like("*_bf16_f32_bf16_tn_*[0-9]_epi_residual_cap");
  Kernels all_ = {fused_, gated_, blocks_, own_};
  test::TemporaryFolder folder_;
  Arguments workload_ = {"--workload", folder_.path("w.csv")};
};

TEST_F(ProfilerVariants, ChosenKernelsGetWhatTheyRequire) {
  EXPECT_THAT(
      details({"--kernels=*"}),
      ElementsAre(
          "", "activation=silu gate=true groups=8",
          "arithmetic=blockscale activation=silu a_scale=block b_scale=block gate=true groups=8",
          "epilogue=residual_cap"));
  EXPECT_THAT(details({"--kernels", gated_->name, "--activation=gelu"}),
              ElementsAre("activation=gelu gate=true groups=8"));
  EXPECT_THAT(details(workload_ + Arguments{"--kernels", gated_->name}),
              ElementsAre("activation=silu gate=true groups=8",
                          "bias=column activation=silu gate=true groups=8"));
}

TEST_F(ProfilerVariants, OtherwiseOnlyFlagsAddThem) {
  EXPECT_THAT(details({}), ElementsAre(""));
  EXPECT_THAT(details({"--bias=none,row", "--amax"}),
              ElementsAre("amax=true", "bias=row amax=true"));
  EXPECT_THAT(details({"--gate=false,true", "--groups=none,2"}),
              ElementsAre("", "gate=true groups=2"));
  EXPECT_THAT(
      details({"--b_scale=block:k", "--gate", "--groups=2"}),
      ElementsAre("arithmetic=blockscale a_scale=block:k b_scale=block:k gate=true groups=2"));
  EXPECT_THAT(details({"--gate", "--A=bf16"}), ElementsAre("gate=true groups=8"));
  EXPECT_EQ(kernels_for_operands(all_, Options()), all_);
}

TEST_F(ProfilerVariants, FlagsFillWhatTheRowsOfAWorkloadLeaveOpen) {
  EXPECT_THAT(details(workload_ + Arguments{"--bias", "row", "--activation", "relu"}),
              ElementsAre("bias=row activation=relu", "bias=column activation=relu"));
  EXPECT_THAT([&] { static_cast<void>(details(workload_ + Arguments{"--epilogue=mine"})); },
              throws_saying("bias=column epilogue=mine: a manifest's epilogue goes with no bias"));
}

TEST_F(ProfilerVariants, ASweepLeavesOutWhatContradictsItself) {
  EXPECT_THAT(details({"--kernels=*_gated,*_cap", "--beta=1"}),
              ElementsAre("epilogue=residual_cap beta=1"));
  EXPECT_THAT([&] { static_cast<void>(details({"--gate", "--beta=1"})); },
              throws_saying("beta must be 0"));
  EXPECT_THAT([&] { static_cast<void>(details({"--epilogue=other"})); },
              throws_saying("--D=bf16:column --epilogue=residual_cap"));
  EXPECT_THAT([] { options_of({"--bias=rows"}); }, throws_saying("--bias is \"rows\""));
}

TEST_F(ProfilerVariants, AMissingKernelIsNamedByItsSignature) {
  EXPECT_THAT(
      [&] { kernels_for(problem_with("a_scale=block groups=2 gate=true"), {gated_}, Options()); },
      throws_saying("serves e4m3_f32_bf16_tn_blockscale_grouped_epi_gated"));
  EXPECT_THAT([&] { kernels_for(problem_with("epilogue=mine"), all_, Options()); },
              throws_saying("no epilogue 'mine'"));
}

TEST_F(ProfilerVariants, EachKernelHasTheSignaturesThatItServes) {
  EXPECT_THAT(signatures_served_by(*own_), ElementsAre("bf16_f32_bf16_tn_epi_residual_cap"));
  EXPECT_THAT(signatures_served_by(*fused_),
              ElementsAre(testing::EndsWith("_tn"), testing::EndsWith("_tn_epi_fused")));
}

TEST_F(ProfilerVariants, ATuningFileNamesTheFormula) {
  const Problem problem = problem_with("type=bf16 groups=9 epilogue=residual_cap");
  EXPECT_THAT(to_json({"H100", 90, 132, {}, {{problem, Plan(own_)}}}),
              testing::HasSubstr(R"("epilogue": "residual_cap")"));
}

TEST_F(ProfilerSweep, IsTheProductOfTheLists) {
  EXPECT_THAT(swept({"--A=f32", "--m=1,2", "--n=3:4", "--k=5"}),
              ElementsAre("1x3x5 f32 nn", "2x3x5 f32 nn", "1x4x5 f32 nn", "2x4x5 f32 nn"));
  EXPECT_THAT(
      swept(kOneSize + Arguments{"--A=f32", "--alpha=1,2", "--beta=3", "--batch_count=1,4"}),
      ElementsAre("1x2x3 f32 nn beta=3", "1x2x3 f32 nn alpha=2 beta=3",
                  "1x2x3 f32 nn beta=3 batches=4", "1x2x3 f32 nn alpha=2 beta=3 batches=4"));
  EXPECT_EQ(swept({"--random=5", "--beta=0,1"}).size(), 10);
}

TEST_F(ProfilerSweep, HasEachAllowedTypeAndLayoutOnce) {
  EXPECT_THAT(swept(kOneSize), ElementsAre("1x2x3 f32 nn", "1x2x3 bf16 tn"));
  EXPECT_THAT(swept(kOneSize + Arguments{"--A=*:row"}), ElementsAre("1x2x3 bf16 tn"));
  EXPECT_THAT(swept(kOneSize + Arguments{"--C=f32:column"}), ElementsAre("1x2x3 f32 nn"));
  EXPECT_THAT(kernels_for_operands(usual_, options_of({"--B=bf16"})), ElementsAre(bf16_));
}

TEST_F(ProfilerSweep, ARowMajorResultIsServedByTheTransposedKernel) {
  const std::vector<Problem> problems =
      gather_problems(usual_, options_of({"--A=bf16:row", "--B=bf16:column", "--C=bf16:row"}));
  ASSERT_EQ(problems.size(), 1);
  EXPECT_THAT(problems[0].operand_names(), ElementsAre("bf16:row", "bf16:column", "bf16:row"));
  EXPECT_TRUE(serves(*bf16_, problems[0]));
}

TEST_F(ProfilerSweep, SaysWhatTheKernelsHaveIfNoneFits) {
  for (const Arguments& flags : {Arguments{"--A=bf16:column"}, {"--C=f32", "--D=bf16"}}) {
    EXPECT_THAT([&] { static_cast<void>(swept(flags)); },
                throws_saying("--A=bf16:row --B=bf16:column --D=bf16:column"));
  }
}

TEST_F(ProfilerSweep, RefusesABillionProblemsAndStatesTheLimit) {
  EXPECT_THAT(
      [&] { static_cast<void>(swept({"--A=f32", "--m=1:1000", "--n=1:1000", "--k=1:1000"})); },
      throws_saying("1000000000 problems, and the limit is 100000"));
}

TEST_F(ProfilerSweep, GivesEveryProblemTheData) {
  const Options options =
      options_of({"--dist=identity", "--seed=7", "--constant=b", "--sm-count=8"});
  for (const Problem& problem : gather_problems(usual_, options)) {
    EXPECT_EQ(problem.fill, (Fill{util::Distribution::identity(), 7}));
    EXPECT_EQ(problem.constant, TW_CONSTANT_B);
    EXPECT_EQ(PlanningCall(problem).sm_limit, 8);
  }
}

TEST(ProfilerPlans, TimesEachKernelOrTheLibrarysChoice) {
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

TEST(ProfilerPlans, RunsEachKernelInTheClustersAskedFor) {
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

TEST(ProfilerPlans, DescribesTheClusterUnlessTheKernelFixesIt) {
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
