#include "formats/tuning_file.hpp"

#include <gmock/gmock.h>

#include "problem/call.hpp"
#include "profiler/support.hpp"

namespace tilewright::profiler {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

std::vector<Problem> parse(const std::string& rows) {
  return problems_in("label,m,n,k,type,layout,order,beta,lda\n" + rows);
}

// Without white space.
std::string file_for(const Problem& problem, tw_algorithm algorithm = TW_ALGORITHM_TILED) {
  tw_kernel kernel{};
  kernel.name = "some_kernel";
  Plan plan(&kernel);
  plan.split = TW_SPLIT_CLUSTER;
  plan.split_count = 4;
  plan.raster = TW_RASTER_ALONG_M;
  plan.band_width = 2;
  plan.tile_width = 24;
  plan.algorithm = algorithm;
  plan.cluster = {1, 1, 1};
  std::string text = to_json({"H100", 90, 132, {"some_kernel"}, {{problem, plan, 0.012341, 0.02}}});
  std::erase_if(text, [](char c) { return c == ' ' || c == '\n'; });
  return text;
}

TEST(ProfilerTuningFile, HoldsVersionOne) {
  EXPECT_EQ(
      file_for(parse("qkv,6144,8,4096,bf16,tn,,,").front()),
      R"({"format":"tilewright-tuning","version":1,)"
      R"("gpu":{"name":"H100","architecture":90,"sm_count":132},"notes":{"tilewright":")" +
          std::string(tw_version()) +
          R"("},"kernels":["some_kernel"],"choices":[{"problem":{"m":6144,"n":8,"k":4096,)"
          R"("layout":"tn","batches":1,"reads_c":false,"unaligned":[],"types":"bf16_f32_bf16"},)"
          R"("plan":{"kernel":"some_kernel","split":"cluster","split_count":4,"raster":"along_m",)"
          R"("band_width":2,"tile_width":24,"cluster_m":1,"cluster_n":1},)"
          R"("notes":{"label":"qkv","algorithm":"tiled","microseconds":12.34,)"
          R"("automatic_microseconds":20.0}}]})");
}

TEST(ProfilerTuningFile, ASkinnyPlanIsOnlyAKernelAndASplit) {
  EXPECT_THAT(file_for(parse("qkv,6144,1,4096,bf16,nn,,,").front(), TW_ALGORITHM_SKINNY),
              HasSubstr(R"("plan":{"kernel":"some_kernel","split":"cluster","split_count":4},)"
                        R"("notes":{"label":"qkv","algorithm":"skinny",)"));
}

TEST(ProfilerTuningFile, StoresARowMajorRowAsItsTranspose) {
  const std::string text = file_for(parse(",8,6144,4096,bf16,nt,row,0.5,4097").front());
  EXPECT_THAT(text, HasSubstr(R"("m":6144,"n":8,"k":4096,"layout":"tn")"));
  EXPECT_THAT(text, HasSubstr(R"("reads_c":true,"unaligned":["b"])"));
  EXPECT_THAT(text, HasSubstr(R"("raster":"along_n")"));
}

TEST(ProfilerTuningFile, ASingleLineIsAlignedAsItIsForTheLibrary) {
  EXPECT_THAT(file_for(parse(",50257,1,768,bf16,tn,,,").front()), HasSubstr(R"("unaligned":[])"));
  EXPECT_THAT(file_for(parse(",50257,2,768,bf16,tn,,,").front()), HasSubstr(R"(ligned":["d"])"));
}

TEST(ProfilerTuningFile, APackedBatchOfOddVectorsIsUnaligned) {
  const Problem problem = problems_in("m,n,k,type,layout,batches\n9,1,64,bf16,tn,5\n").front();
  const PlanningCall call(problem);
  EXPECT_THAT((std::array{call.a.batch_stride, call.b.batch_stride, call.d.batch_stride}),
              ElementsAre(9 * 64, 64, 9));
  EXPECT_THAT(file_for(problem), HasSubstr(R"("unaligned":["d"])"));
}

TEST(ProfilerTuningFile, TellsSumsAndBatchesApartButNotConjugation) {
  const std::vector<Problem> problems = distinct_for_tuning(
      problems_in("m,n,k,type,layout,accumulator,arithmetic,batching\n"
                  "8,8,8,f16,tn,,,\n8,8,8,f16,tn,f16,,\n8,8,8,f32,tn,,,\n8,8,8,f32,tn,,tf32x3,\n"
                  "8,8,8,f32,tn,,,pointers\n8,8,8,cf64,cr,,,pointers\n8,8,8,cf64,tn,,,pointers\n"));
  ASSERT_EQ(problems.size(), 6);
  EXPECT_THAT(file_for(problems[1]), HasSubstr(R"("types":"f16_f16_f16"})"));
  EXPECT_THAT(file_for(problems[3]), HasSubstr(R"("arithmetic":"tf32x3")"));
  EXPECT_THAT(file_for(problems[4]),
              HasSubstr(R"(["a","b","d"],"types":"f32_f32_f32","batching":"pointers")"));
  EXPECT_THAT(file_for(problems[5]),
              HasSubstr(R"("tn","batches":1,"reads_c":false,"unaligned":[])"));
}

TEST(ProfilerTuningFile, TellsVariantsApartButNotTheStepsOfAnEpilogue) {
  std::vector<Problem> problems;
  for (const char* cells :
       {"", "bias=row", "gate=true", "groups=8", "groups=9 gate=true", "a_scale=block",
        "scalars=device", "activation=relu", "groups=8:skewed", "a_scale=block:k"}) {
    problems.push_back(problem_with(cells));
  }
  problems = distinct_for_tuning(problems);
  ASSERT_EQ(problems.size(), 6);
  EXPECT_THAT(file_for(problems[1]), HasSubstr(R"(bf16","epilogue":"fused"})"));
  EXPECT_THAT(file_for(problems[2]), HasSubstr(R"("m":256,)"));
  EXPECT_THAT(file_for(problems[4]), HasSubstr(R"("groups":9,"epilogue":"gated"})"));
  EXPECT_THAT(file_for(problems[5]), HasSubstr(R"("arithmetic":"blockscale"})"));
}

TEST(ProfilerTuningFile, KeepsRowsThatTheLibraryRefusesForTheTunerToReport) {
  EXPECT_EQ(
      distinct_for_tuning({problem_with("epilogue=mine"), problem_with("output=cf64")}).size(), 2);
}

TEST(ProfilerTuningFile, SurvivesALabelThatIsNotUtf8) {
  EXPECT_THAT(file_for(parse("caf\xE9,8,8,8,bf16,tn,,,").front()), HasSubstr("caf\xEF\xBF\xBD"));
}

TEST(ProfilerTuningFile, RowsThatTheLibraryCannotTellApartAreTunedOnce) {
  std::vector<std::string> labels;
  for (const Problem& problem : distinct_for_tuning(parse("first,64,8,32,bf16,tn,,,\n"
                                                          "padded,64,8,32,bf16,tn,,,40\n"
                                                          "transposed,8,64,32,bf16,nt,row,,\n"
                                                          "unaligned,64,8,32,bf16,tn,,,33\n"
                                                          "beta,64,8,32,bf16,tn,,1,\n"
                                                          "other beta,64,8,32,bf16,tn,,2,\n"
                                                          "f16,64,8,32,f16,tn,,,\n"))) {
    labels.push_back(problem.label);
  }
  EXPECT_THAT(labels, ElementsAre("first", "unaligned", "beta", "f16"));
}

}  // namespace
}  // namespace tilewright::profiler
