// Epilogues, scales, gates and groups as problems: how they are spelt, counted and laid out.
#include "problem/epilogue_arguments.hpp"

#include <numeric>

#include "measure/cublaslt.hpp"
#include "operands/distributions.hpp"
#include "problem/call.hpp"
#include "profiler/support.hpp"
#include "util/harness/roles.hpp"

namespace tilewright::profiler {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

TEST(ProfilerEpilogueArguments, HaveOneSpelling) {
  const std::pair<const char*, const char*> cases[] = {
      {"bias=Row:BF16 activation=GELU_tanh", "bias=row activation=gelu_tanh"},
      {"bias=column:f32 a_scale=row:f32 b_scale=tensor:f16",
       "bias=column:f32 a_scale=row b_scale=tensor:f16"},
      {"type=f64 bias=row:f64", "bias=row"},
      {"d_scale=tensor amax=1 scalars=device", "d_scale=tensor amax=true scalars=device"},
      {"gate=yes groups=8:even", "gate=true groups=8"},
      {"groups=128:skewed epilogue=Mine", "groups=128:skewed epilogue=mine"},
      {"arithmetic=blockscale", "arithmetic=blockscale a_scale=block b_scale=block"},
      {"b_scale=block:k", "arithmetic=blockscale a_scale=block:k b_scale=block:k"},
      {"bias=none activation=none amax=false scalars=host gate=0 groups=none epilogue=none", ""}};
  for (const auto& [cells, words] : cases) EXPECT_EQ(problem_with(cells).details(), words);
}

TEST(ProfilerEpilogueArguments, HaveAFieldForEachOfTheLibrarysRoles) {
  for (size_t i = 0; const tw_role* role = tw_role_at(i); ++i) {
    const bool is_written = role->effect == TW_RECEIVES;
    const std::string cell = std::string(role->name) + (is_written ? "=true" : "=tensor");
    const Problem problem = problem_with(cell);
    EXPECT_EQ(problem.details(), cell);
    PlanningCall call(problem);
    EXPECT_TRUE(is_written ? field_of<float*>(call, *role) != nullptr
                           : field_of<tw_values>(call, *role).span == TW_PER_TENSOR)
        << cell;
  }
}

TEST(ProfilerEpilogueArguments, NameWhatIsWrong) {
  const std::pair<const char*, const char*> cases[] = {
      {"bias=block", "bias is \"block\", but must be one of none tensor row column"},
      {"bias=row:s8", "the type of bias is \"s8\", but must be one of f32 f16 bf16"},
      {"a_scale=column", "must be one of none tensor row block"},
      {"a_scale=block:f16", "the layout of a_scale is \"f16\""},
      {"activation=swish", "activation is \"swish\", but must be one of none relu"},
      {"groups=0", "groups is \"0\", but must be a whole number from 1 to 1048576"},
      {"groups=8:random", "the distribution of groups is \"random\""},
      {"epilogue=fused", "the name of a manifest's epilogue"},
      {"epilogue=mine bias=row", "a manifest's epilogue goes with no bias"},
      {"a_scale=block b_scale=column", "must both be block"},
      {"a_scale=block arithmetic=fastacc", "no arithmetic but blockscale"},
      {"a_scale=block type=bf16", "bf16 inputs take no block scales"},
      {"gate=true beta=1", "beta must be 0"},
      {"groups=2 batches=2", "no batches"}};
  for (const auto& bad : cases) {
    EXPECT_THAT([&] { problem_with(bad.first); }, throws_saying(bad.second));
  }
}

TEST(ProfilerEpilogueArguments, ChangeSidesWithARowMajorProblem) {
  EXPECT_EQ(signature_of(problem_with("order=row layout=nt type=e4m3xe5m2 bias=column")),
            "e5m2xe4m3_f32_bf16_tn_epi_fused");
  EXPECT_EQ(problem_with("order=row a_scale=block").epilogue_args.tensors.at("b_scale").span,
            TW_PER_128X128);
}

TEST(ProfilerEpilogueArguments, LeaveAnF64ProductItsPlainKernels) {
  EXPECT_EQ(signature_of(problem_with("type=f64 layout=nt bias=tensor activation=silu")),
            "f64_f64_f64_nt");
}

TEST(ProfilerEpilogueArguments, GiveEveryTokenAGroup) {
  EXPECT_THAT((Grouping{4}.sizes(10)), ElementsAre(3, 2, 3, 2));
  EXPECT_THAT((Grouping{4}.sizes(1)), ElementsAre(0, 1, 0, 0));
  EXPECT_THAT((Grouping{4, true}.sizes(250)), ElementsAre(120, 40, 60, 30));
  const std::vector<int64_t> sizes = Grouping{128, true}.sizes(512);
  EXPECT_EQ(std::accumulate(sizes.begin(), sizes.end(), int64_t{0}), 512);
  EXPECT_GT(std::ranges::count(sizes, 0), 0);
}

TEST(ProfilerEpilogueArguments, CountTheirWork) {
  constexpr double kWeights = 256 * 640, kTokens = 12 * 640, kResult = 2 * 256 * 12;
  const double flops = problem_with("").flops();
  EXPECT_EQ(problem_with("bias=row b_scale=column").bytes(),
            kWeights + kTokens + kResult + 2 * 256 + 4 * 12);
  EXPECT_EQ(problem_with("a_scale=block").bytes(), kWeights + kTokens + kResult + 4 * 5 * (2 + 12));

  const Problem gated = problem_with("gate=true a_scale=row");
  EXPECT_EQ(gated.flops(), 2 * flops);
  EXPECT_EQ(gated.bytes(), 2 * (kWeights + 4 * 256) + kTokens + kResult);

  const Problem grouped = problem_with("groups=20 bias=row");  // Eight get no token.
  EXPECT_EQ(grouped.flops(), flops);
  EXPECT_EQ(grouped.bytes(), 12 * (kWeights + 2 * 256) + kTokens + kResult);
  EXPECT_EQ(grouped.footprint(), 20 * (kWeights + 2 * 256) + kTokens + kResult);
  EXPECT_EQ(problem_with("groups=20 bias=column order=row m=12 n=256").bytes(), grouped.bytes());
}

TEST(ProfilerEpilogueArguments, ThePlainProductMultipliesAsMuch) {
  EXPECT_EQ(problem_with("a_scale=block groups=4 bias=row").plain(), problem_with(""));
  EXPECT_EQ(problem_with("gate=true ldd=256").plain(), problem_with("m=512"));
  EXPECT_EQ(problem_with("gate=true order=row").plain(), problem_with("n=24 order=row"));
}

TEST(ProfilerEpilogueArguments, KeepResultsWithinRange) {
  EXPECT_NEAR(typical_sum(problem_with("type=s8 output=f16 a_scale=row b_scale=column")), 1, 1e-9);
  for (const char* cells : {"type=s8 output=f16 k=16384", "type=f16 gate=true k=16384"}) {
    const Problem problem = problem_with(cells);
    EXPECT_LT(std::pow(6 * typical_sum(problem), problem.products()), 65504) << cells;
  }
}

TEST(ProfilerEpilogueArguments, MakeCallsThatTheLibraryAccepts) {
  for (const char* order : {"order=column layout=tn ", "order=row layout=nt "}) {
    for (const char* cells :
         {"bias=row a_scale=row b_scale=column d_scale=tensor amax=true activation=clamp",
          "bias=column batches=3 a_scale=tensor:bf16", "a_scale=block", "a_scale=block:k groups=3",
          "gate=true bias=tensor a_scale=row b_scale=column groups=3", "gate=true a_scale=block"}) {
      const Problem problem = problem_with(std::string(order) + cells);
      const PlanningCall args(problem);
      Plan plan;
      EXPECT_THAT(tw_select(&args, nullptr, &plan),
                  testing::AnyOf(TW_SUCCESS, TW_NO_KERNEL, TW_NO_DEVICE))
          << problem.in_words() << ": " << tw_last_error();
    }
  }
}

TEST(ProfilerEpilogueArguments, MakeUpEveryInputOfAFormula) {
  const Kernels all = kernels();
  const auto found = std::ranges::find_if(
      all, [](auto* one) { return one->epilogue != nullptr && one->epilogue->formula != nullptr; });
  if (found == all.end()) GTEST_SKIP() << "no kernel that was built has a formula";
  const tw_epilogue& formula = *(*found)->epilogue;
  for (const char* cells : {"batches=2", "order=row layout=nt groups=3 scalars=device"}) {
    const Problem problem = problem_with(fmt::format("epilogue={} {}", formula.name, cells));
    const PlanningCall args(problem);
    EXPECT_EQ(args.input_count, formula.input_count);
    Plan plan;
    EXPECT_NE(tw_select(&args, nullptr, &plan), TW_INVALID_ARGUMENT) << tw_last_error();
  }
}

TEST(ProfilerEpilogueArguments, GiveEachGroupWhatGoesWithItsWeights) {
  const Problem problem = problem_with("groups=3 a_scale=tensor b_scale=column bias=row");
  const PlanningCall args(problem);
  EXPECT_GT(args.a_scale.batch_stride, 0);
  EXPECT_GE(args.bias.batch_stride, problem.m);
  EXPECT_EQ(args.b_scale.batch_stride, 0);
}

TEST(ProfilerEpilogueArguments, HaveAPeerOnlyInCublasLtsOwnForms) {
  const auto lack_for = [](const std::string& cells) -> std::string {
    const Problem problem = problem_with(cells);
    return missing_form(PlanningCall(problem));
  };
  for (const char* cells :
       {"", "type=bf16 bias=row activation=gelu_tanh", "order=row bias=column activation=relu",
        "a_scale=row b_scale=column", "order=row a_scale=row b_scale=column", "a_scale=block",
        "order=row a_scale=block", "output=e4m3 b_scale=tensor d_scale=tensor amax=true"}) {
    EXPECT_EQ(lack_for(cells), "") << cells;
  }
  EXPECT_EQ(lack_for("type=bf16 output=f32"), "");
  EXPECT_EQ(lack_for("type=tf32 output=bf16"), "result of this type for these inputs");
  const std::pair<const char*, const char*> lacking[] = {
      {"gate=true", "gate"},
      {"groups=2", "groups"},
      {"epilogue=mine", "formulas"},
      {"activation=gelu", "activation"},
      {"bias=column", "bias"},
      {"amax=true", "fp8 results"},
      {"type=bf16 a_scale=tensor", "fp8 inputs"},
      {"a_scale=row b_scale=tensor", "one side"},
      {"a_scale=row b_scale=column batches=2", "each batch"},
      {"a_scale=block:k", "layout"},
      {"a_scale=block n=13", "layout"}};
  for (const auto& [cells, form] : lacking) EXPECT_THAT(lack_for(cells), HasSubstr(form)) << cells;
}

}  // namespace
}  // namespace tilewright::profiler
