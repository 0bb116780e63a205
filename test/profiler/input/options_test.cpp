#include "host/temporary_folder.hpp"
#include "profiler/support.hpp"

namespace tilewright::profiler {
namespace {

using testing::ElementsAre;
using testing::FieldsAre;
using testing::HasSubstr;
using Kind = util::Distribution::Kind;

std::string flag_of(const std::string& argument) { return argument.substr(0, argument.find('=')); }

TEST(ProfilerOptions, TakeAnEqualsSignOrASpace) {
  const Options options = options_of({"--m=5", "--n", "6", "--A=BF16:row", "--B", "*:column",
                                      "--D=f32,fe4m3:t", "--beta", "-0.5,2", "--alpha=-1"});
  EXPECT_THAT(options.m, ElementsAre(5));
  EXPECT_THAT(options.n, ElementsAre(6));
  EXPECT_THAT(options.a, ElementsAre(FieldsAre(TW_BF16, TW_ROW_MAJOR)));
  EXPECT_THAT(options.b, ElementsAre(FieldsAre(std::nullopt, TW_COLUMN_MAJOR)));
  EXPECT_THAT(options.d,
              ElementsAre(FieldsAre(TW_F32, std::nullopt), FieldsAre(TW_E4M3, TW_ROW_MAJOR)));
  EXPECT_THAT(options.betas, ElementsAre(-0.5, 2.0));
  EXPECT_THAT(options.alphas, ElementsAre(-1.0));
}

TEST(ProfilerOptions, ScalarsMayBeComplex) {
  const std::vector<Scalar> alphas = options_of({"--alpha=1+2i,-0.5-1e-3I,-3j,1e+2+0i"}).alphas;
  EXPECT_THAT(alphas, ElementsAre(Scalar(1, 2), Scalar(-0.5, -1e-3), Scalar(0, -3), Scalar(100)));
  for (const Scalar alpha : alphas) EXPECT_EQ(parse_scalar("", scalar_name(alpha)), alpha);
}

TEST(ProfilerOptions, RangesAreInclusiveAndMixWithLists) {
  const Options options =
      options_of({"--m=256:1024:256", "--n=3:5,9", "--k=10:25:10", "--batch-count=2",
                  "--batch_count=7", "--split_k_slices=0:2"});
  EXPECT_THAT(options.m, ElementsAre(256, 512, 768, 1024));
  EXPECT_THAT(options.n, ElementsAre(3, 4, 5, 9));
  EXPECT_THAT(options.k, ElementsAre(10, 20));
  EXPECT_THAT(options.batch_counts, ElementsAre(2, 7));
  EXPECT_THAT(options.split_counts, ElementsAre(0, 1, 2));
}

TEST(ProfilerOptions, ListsReplaceTheirDefaults) {
  const Options options = options_of(
      {"--swizzle_size=4,8", "--raster_order=along_n,H,M", "--split_k_mode=Cluster,none"});
  EXPECT_THAT(options.band_widths, ElementsAre(4, 8));
  EXPECT_THAT(options.rasters, ElementsAre(TW_RASTER_ALONG_N, TW_RASTER_AUTO, TW_RASTER_ALONG_M));
  EXPECT_THAT(options.splits, ElementsAre(TW_SPLIT_CLUSTER, TW_SPLIT_NONE));
}

TEST(ProfilerOptions, ASwitchStandsAloneOrTakesAValue) {
  for (const Arguments& on : {Arguments{"--append"}, {"--append=true"}, {"--append", "1"}}) {
    EXPECT_TRUE(options_of(on + Arguments{"--output=x"}).outputs.append);
    EXPECT_TRUE(options_of(Arguments{"--output=x"} + on).outputs.append);
  }
  EXPECT_FALSE(options_of({"--verbose=false"}).outputs.verbose);
  EXPECT_FALSE(options_of({"--verification-enabled", "False"}).checks.enabled);
  EXPECT_FALSE(options_of({"--profiling-enabled=0"}).method.timed);
}

TEST(ProfilerOptions, NameTheDistribution) {
  const auto distribution = [](const std::string& text) {
    return options_of({"--dist=" + text}).distribution;
  };
  EXPECT_THAT(options_of({}).distribution, FieldsAre(Kind::kNormal, 0, 1, 0));
  EXPECT_THAT(distribution("uniform,min:1,max:3,scale:-1"), FieldsAre(Kind::kUniform, 1, 2, 0));
  EXPECT_THAT(distribution("uniform,min:0,max:3"), FieldsAre(Kind::kUniform, 0, 3, 1));
  EXPECT_THAT(distribution("uniform,scale:2"), FieldsAre(Kind::kUniform, -4, 8, 0.25));
  EXPECT_THAT(distribution("Gaussian,stddev:3,mean:-1"), FieldsAre(Kind::kNormal, -1, 3, 1));
  EXPECT_THAT(distribution("gaussian,scale:3"), FieldsAre(Kind::kNormal, 0, 4, 0.125));
  EXPECT_THAT(distribution("sequential,start:5,delta:0.5"),
              FieldsAre(Kind::kSequential, 5, 0.5, 0));
  EXPECT_THAT(distribution("sequential,scale:1"), FieldsAre(Kind::kSequential, 0, 1, 0.5));
  EXPECT_THAT(distribution("identity"), FieldsAre(Kind::kIdentity, 0, 1, 0));
}

TEST(ProfilerOptions, RefuseToRoundAllValuesToOne) {
  for (const std::string text :
       {"--dist=gaussian,stddev:0.02", "--dist=uniform,min:-0.5,max:0.5"}) {
    EXPECT_THAT([&] { options_of({text}); }, throws_saying("or -1 for real numbers"));
    EXPECT_EQ(options_of({text + ",scale:8"}).distribution.step, 0x1p-8);
  }
}

TEST(ProfilerOptions, AFlagIsNeverTheValueOfAnother) {
  for (const std::string flag : {"--output", "--tune", "--kernels", "--workload"}) {
    for (const Arguments& next : {Arguments{"--baseline=x"}, {"--rounds", "3"}}) {
      EXPECT_THAT([&] { options_of(Arguments{flag} + next); },
                  throws_saying(flag + " has no value"));
    }
  }
}

TEST(ProfilerOptions, KeepTheBracketsOfAValue) {
  const Options options = options_of({"--kernels=[s]m*[46]", "[a]", "--workload", "[w]"});
  EXPECT_THAT(options.kernels.wanted,
              ElementsAre(FieldsAre("[s]m*[46]", "--kernels"), FieldsAre("[a]", "--kernels")));
  EXPECT_THAT(options.workloads, ElementsAre("[w]"));
}

TEST(ProfilerOptions, NameTheFilesAsCutlassDoes) {
  for (const std::string name : {"a.b/x", "a.b/x.csv", "a.b/x.gemm.csv"}) {
    EXPECT_EQ(options_of({"--output", name}).outputs.csv, "a.b/x.gemm.csv");
  }
  for (const std::string name : {"x", "x.xml", "x.junit.xml"}) {
    EXPECT_EQ(options_of({"--junit-output", name}).outputs.junit, "x.gemm.junit.xml");
  }
  EXPECT_THAT(options_of({"--tags=gpu:H100,at:10:30"}).outputs.tags,
              ElementsAre(FieldsAre("gpu", "H100"), FieldsAre("at", "10:30")));
}

TEST(ProfilerOptions, ChooseProvidersAndChecks) {
  const Options options =
      options_of({"--providers=CUTLASS", "--verification-providers=host,cublas", "--epsilon=0",
                  "--nonzero-floor=0.5", "--save-workspace=always"});
  EXPECT_TRUE(options.run_ours);
  EXPECT_FALSE(options.run_peer);
  EXPECT_THAT(options.checks, FieldsAre(true, false, true, true, 0.0, 0.5, Save::kAlways, false));
}

TEST(ProfilerOptions, CountLaunches) {
  const Method method =
      options_of({"--warmup-iterations=0", "--profiling-iterations=7", "--sleep-duration=50"})
          .method;
  EXPECT_EQ(method.warm_up_launches, 0);
  EXPECT_EQ(method.timed_launches, 7);
  EXPECT_EQ(method.sleep_milliseconds, 50);
  EXPECT_EQ(options_of({"--profiling-iterations=0"}).method.timed_launches, std::nullopt);
}

TEST(ProfilerOptions, SustainTakesFewRoundsUnlessTold) {
  EXPECT_EQ(options_of({"--sustain=2"}).method.rounds, 2);
  EXPECT_EQ(options_of({"--sustain=2", "--rounds=5"}).method.rounds, 5);
}

TEST(ProfilerOptions, DescribeTheCall) {
  const Options options =
      options_of({"--constant=A", "--batch-invariant", "--random=9", "--seed=4294967295"});
  EXPECT_EQ(options.constant, TW_CONSTANT_A);
  EXPECT_TRUE(options.batch_invariant);
  EXPECT_EQ(options.random_count, 9);
  EXPECT_EQ(options.seed, UINT32_MAX);
}

TEST(ProfilerOptions, TakeOneDeviceUnderEitherName) {
  EXPECT_EQ(options_of({"--devices=2"}).device, 2);
  EXPECT_THAT([] { options_of({"--devices=0,1"}); }, throws_saying("must be one GPU"));
}

TEST(ProfilerOptions, TuningTakesSeveralWorkloadsAndFewRounds) {
  const Options options =
      options_of({"--workload", "a,1", "b", "--workload=c", "--tune", "mine.json"});
  EXPECT_THAT(options.workloads, ElementsAre("a,1", "b", "c"));
  EXPECT_EQ(options.tuning_file, "mine.json");
  EXPECT_EQ(options.method.rounds, 8);
  EXPECT_EQ(options_of({"--tune=mine.json", "--rounds=30"}).method.rounds, 30);
}

TEST(ProfilerOptions, KeepTheCommandForAShell) {
  EXPECT_EQ(options_of({"--m=1:4", "--kernels", "sm90_*", "--tags=a:it's"}).command,
            R"(tilewright-profiler --m=1:4 --kernels 'sm90_*' '--tags=a:it'\''s')");
}

TEST(ProfilerOptions, FlagsThatCannotGoTogetherAreRefused) {
  const Arguments cases[] = {{"--tune=x", "--host-time"},
                             {"--tune=x", "--batch-invariant"},
                             {"--tune=x", "--sm-count=8"},
                             {"--tune=x", "--swizzle_size=4"},
                             {"--tune=x", "--output=y"},
                             {"--tune=.", "--workload=./"},
                             {"--host-time", "--kernels=*"},
                             {"--random=5", "--m=8"},
                             {"--random=5", "--workload=w.csv"},
                             {"--random=5", "--A=f16,bf16"},
                             {"--workload=w.csv", "--m=8"},
                             {"--sustain=1", "--warmup-iterations=0"},
                             {"--margin=5"},
                             {"--kernels=auto", "--cta_m=128"},
                             {"--kernels=auto", "--ignore-kernels=*simt*"},
                             {"--output=x", "--mode=enumerate"},
                             {"--report=x.html", "--device-info"},
                             {"--append"},
                             {"--C=void", "--beta=0,1"},
                             {"--baseline=x", "--profiling-enabled=false"},
                             {"--save-workspace=incorrect", "--verification-enabled=false"},
                             {"--swizzle_size=1:100", "--split_k_slices=1:100"}};
  for (const Arguments& flags : cases) {
    EXPECT_THAT([&] { options_of(flags); }, throws_saying(flag_of(flags.front())));
  }
}

TEST(ProfilerOptions, NoOutputReplacesAnInputOrAnotherOutput) {
  const test::TemporaryFolder folder;
  folder.write("old.gemm.csv", "");
  const std::string old = folder.path("old.gemm.csv");
  const Arguments over_it = {"--output", folder.path("./old")};
  for (const Arguments& flags :
       {over_it + Arguments{"--baseline", old}, over_it + Arguments{"--workload", old, "--append"},
        over_it + Arguments{"--report", old},
        Arguments{"--output=unwritten", "--report=./unwritten.gemm.csv"},
        Arguments{"--output=x", "--append", "--baseline", old, "--report", old}}) {
    EXPECT_THAT([&] { options_of(flags); }, throws_saying("would overwrite"));
  }
  EXPECT_EQ(options_of(over_it + Arguments{"--baseline", old, "--append"}).baseline, old);
}

TEST(ProfilerOptions, HelpIsAllThatIsDone) {
  std::ostringstream out;
  EXPECT_FALSE(parse_options({"--operation=Gemm", "--help"}, out).has_value());
  EXPECT_THAT(out.str(), HasSubstr("--workload"));
}

TEST(ProfilerOptions, ABadFlagIsNamed) {
  for (const std::string bad : {"--nonsense=1",
                                "--m=0",
                                "--m=",
                                "--m=1,,2",
                                "--m=8:4",
                                "--m=1:8:0",
                                "--m=1:2:3:4",
                                "--m=1:1000000000",
                                "--n=99999999999",
                                "--k=1.5",
                                "--rounds=0",
                                "--device=-1",
                                "--sm-count=-1",
                                "--A=half",
                                "--B=f16:diagonal",
                                "--raster_order=up",
                                "--swizzle_size=4,-1",
                                "--sustain=0",
                                "--sustain=nan",
                                "--beta=inf",
                                "--beta=1+i",
                                "--beta=1+2",
                                "--alpha=1+2i+3i",
                                "--alpha=1+infi",
                                "--arithmetic=fast",
                                "--batching=array",
                                "--conjugate=c",
                                "--batch_count=0",
                                "--constant=c",
                                "--random=1000000000",
                                "--split_k_mode=half",
                                "--split_k_slices=-2",
                                "--operation=conv2d",
                                "--mode=trace",
                                "--op_class=fast",
                                "--accum=f33",
                                "--cta_m=big",
                                "--dist=poisson",
                                "--dist=uniform,mean:1",
                                "--dist=uniform,min:2,max:1",
                                "--dist=gaussian,stddev:-1",
                                "--dist=gaussian,scale:0.5",
                                "--dist=uniform,scale:99",
                                "--C=void:garbage",
                                "--C=void:row:row",
                                "--dist=identity,min:0",
                                "--providers=cudnn",
                                "--verification-providers=me",
                                "--epsilon=-1",
                                "--save-workspace=often",
                                "--verbose=maybe",
                                "--tags=alone",
                                "--output=folder/",
                                "--kernels=,"}) {
    EXPECT_THAT([&] { options_of({bad}); }, throws_saying(flag_of(bad))) << bad;
  }
}

}  // namespace
}  // namespace tilewright::profiler
