#include "cli/profile.hpp"
#include "host/temporary_folder.hpp"
#include "profiler/support.hpp"

namespace tilewright::profiler {
namespace {

using testing::AllOf;
using testing::ElementsAre;

Kernels chosen_by(const Arguments& arguments) {
  return filter_kernels(kMadeUpKernels, options_of(arguments).kernels);
}

TEST(ProfilerFilter, ChoosesEachMatchOnce) {
  EXPECT_EQ(chosen_by({}), kMadeUpKernels);
  EXPECT_THAT(chosen_by({"--kernels=*_256, SM90_* "}), ElementsAre(&kNarrow, &kWide));
  EXPECT_THAT(chosen_by({"--kernels", "sm[58]?_*", "*_64"}), ElementsAre(&kSimt, &kNarrow));
  EXPECT_THAT(chosen_by({"--kernels=sm90*", "--ignore-kernels=*_64"}), ElementsAre(&kWide));
}

TEST(ProfilerFilter, MatchesWholeNamesAndOffersTheGlobForAPart) {
  EXPECT_THAT([] { chosen_by({"--kernels=wgmma"}); }, throws_saying(R"(but "*_wgmma*" does)"));
  EXPECT_THAT([] { chosen_by({"--kernels=sm90"}); }, throws_saying(R"(but "sm90*" does)"));
  EXPECT_THAT([] { chosen_by({"--kernels=bf16_*"}); }, throws_saying(R"(but "*_bf16_*" does)"));
  EXPECT_THAT([] { chosen_by({"--kernels=gmma"}); }, throws_saying(R"(but "*gmma*" does)"));
}

TEST(ProfilerFilter, NamesATypoAmongGoodPatternsAndANearName) {
  for (const std::string flag : {"--kernels", "--ignore-kernels"}) {
    EXPECT_THAT([&] { chosen_by({flag, "sm50_*,sm90_wgmma_bf16_tn_265"}); },
                AllOf(throws_saying(flag), throws_saying("tn_265"), throws_saying("tn_256")));
  }
}

TEST(ProfilerFilter, ChoosesByProperties) {
  EXPECT_THAT(chosen_by({"--op_class=simt"}), ElementsAre(&kSimt));
  EXPECT_THAT(chosen_by({"--op_class=TensorOp", "--cta_n=32:64:32"}), ElementsAre(&kNarrow));
  EXPECT_THAT(
      chosen_by({"--accum=f32", "--cta_m=128", "--cta_k=64", "--cluster_m=2", "--cluster_n=1",
                 "--stages=3,4", "--inst_m=64", "--inst_n=256", "--inst_k=16"}),
      ElementsAre(&kWide));
  EXPECT_THAT(chosen_by({"--min_cc=50", "--max_cc=1024"}), ElementsAre(&kSimt));
}

TEST(ProfilerFilter, GivesEachKernelTheClustersThatItTakes) {
  const auto clusters_of = [](const Arguments& arguments) {
    const KernelFilter filter = options_of(arguments).kernels;
    std::vector<std::string> found;
    for (const tw_kernel* kernel : filter_kernels({&kWide, &kFlexible}, filter)) {
      for (const auto [m, n, k] : filter.clusters_for(*kernel)) {
        found.push_back((kernel == &kWide ? "fixed " : "") + std::to_string(m) + "x" +
                        std::to_string(n));
      }
    }
    return found;
  };
  EXPECT_THAT(clusters_of({"--cta_m=128"}), ElementsAre("fixed 0x0", "0x0"));
  EXPECT_THAT(clusters_of({"--cluster_m=1:4"}), ElementsAre("fixed 2x1", "1x1", "2x1", "4x1"));
  EXPECT_THAT(clusters_of({"--cluster_n=1"}), ElementsAre("fixed 2x1", "1x1"));
  EXPECT_THAT(clusters_of({"--cluster_m=2,4", "--cluster_n=2,4"}),
              ElementsAre("2x2", "2x4", "4x2"));
  EXPECT_THAT([&] { clusters_of({"--cluster_n=3,8"}); }, throws_saying("have --cluster_n=1,2,4"));
  EXPECT_THAT([&] { clusters_of({"--cluster_m=4", "--cluster_n=4"}); },
              throws_saying("no cluster of at most 8 blocks"));
  EXPECT_THAT([] { options_of({"--tune=t", "--cluster_m=2"}); }, throws_saying("--cluster_m"));
}

TEST(ProfilerFilter, SaysWhyNoKernelIsLeft) {
  EXPECT_THAT([] { chosen_by({"--op_class=tensorop", "--cta_n=32"}); },
              throws_saying("--cta_n fits no kernel: those that are left have --cta_n=64,256"));
  EXPECT_THAT([] { chosen_by({"--ignore-kernels=*"}); },
              throws_saying("--ignore-kernels leaves no"));
}

TEST(ProfilerFilter, ReadsOrdinaryFilesAlike) {
  const test::TemporaryFolder folder;
  for (const char* text :
       {"sm50_*\n*_256\n", "\xEF\xBB\xBFsm50_*\r\n\r\n*_256", "# *_64\n SM50_* # why\n\t*_256,\n",
        "sm50_* # why\r*_256\r", "\xEF\xBB\xBFsm50_*\n\xEF\xBB\xBF# Another file\n*_256\n"}) {
    folder.write("mine", text);
    EXPECT_THAT(chosen_by({"--kernels-file", folder.path("mine")}), ElementsAre(&kSimt, &kWide));
  }
  EXPECT_EQ(chosen_by({"--kernels-file", folder.path("mine"), "--kernels=*_64"}), kMadeUpKernels);
}

TEST(ProfilerFilter, ReadsAListingOfKernels) {
  const test::TemporaryFolder folder;
  std::ostringstream listing;
  list_kernels({&kWide}, listing);
  listing << kSimt.name << "  shared=17408  stages=2  inputs=r:matrix,cap:scalar  formula=cap * r";
  folder.write("mine", listing.str());
  EXPECT_THAT(chosen_by({"--kernels-file", folder.path("mine")}), ElementsAre(&kSimt, &kWide));
}

TEST(ProfilerFilter, TellsARunawayFilterTheLimit) {
  const test::TemporaryFolder folder;
  const auto read = [&] { return chosen_by({"--kernels-file", folder.path("mine")}); };
  std::string most;
  for (int i = 0; i < 20'000; ++i) most += "*_256\n";
  folder.write("mine", most);
  EXPECT_THAT(read(), ElementsAre(&kWide));
  folder.write("mine", most + "*_64");
  EXPECT_THAT(read, throws_saying("mine:20001: too many patterns: the limit is 20000"));
  EXPECT_THAT([] { chosen_by({"--kernels", std::string(1001, '*')}); },
              throws_saying("--kernels: a pattern has 1001 characters, and the limit is 1000"));
}

TEST(ProfilerFilter, NamesWhatIsWrongWithAFile) {
  const test::TemporaryFolder folder;
  const auto read = [&] { chosen_by({"--kernels-file", folder.path("mine")}); };
  EXPECT_THAT(read, throws_saying("mine: No such file"));
  folder.write("mine", "# nothing\n");
  EXPECT_THAT(read, throws_saying("mine holds no pattern"));
  folder.write("mine", "sm50_*\n\nsm80_*\n");
  EXPECT_THAT(read, throws_saying(R"(mine:3: "sm80_*" matches no)"));
  folder.write("mine", std::string("*\0", 2));
  EXPECT_THAT(read, throws_saying("not UTF-8"));
}

}  // namespace
}  // namespace tilewright::profiler
