// The tuner's search and verdicts, on a bench whose times are planted.
#include "tune/search.hpp"

#include <gmock/gmock.h>

#include <map>

#include "sweep/plans.hpp"

namespace tilewright::profiler {
namespace {

using testing::Contains;
using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Key;
using testing::Not;
using testing::Pair;

tw_kernel named(const char* name) {
  tw_kernel kernel{};
  kernel.name = name;
  kernel.tile = kernel.least_tile = {128, 128, 64};
  kernel.cluster = kernel.most_cluster = {1, 1, 1};
  return kernel;
}

class ProfilerSearch : public testing::Test, public Bench {
 protected:
  [[nodiscard]] std::optional<Plan> complete(const Plan& wanted) const override {
    if (wanted.kernel == &refused_) return std::nullopt;
    Plan plan = wanted;
    if (plan.kernel == nullptr) plan.kernel = automatic_;
    if (plan.split == TW_SPLIT_AUTO) plan.split = TW_SPLIT_NONE;
    if (plan.split_count == 0) plan.split_count = plan.split == TW_SPLIT_NONE ? 1 : 4;
    if (plan.kernel == &skinny_) {
      if (plan.split == TW_SPLIT_SERIAL || plan.split == TW_SPLIT_STREAM) return std::nullopt;
      plan.algorithm = TW_ALGORITHM_SKINNY;
      plan.cluster = {};
      return plan;
    }
    if (plan.cluster.m == 0) plan.cluster = plan.kernel->cluster;
    if (plan.raster == TW_RASTER_AUTO) plan.raster = TW_RASTER_ALONG_M;
    if (plan.band_width == 0) plan.band_width = 3;
    return plan;
  }

  std::vector<std::vector<double>> time(const std::vector<Plan>& plans, int /*launches*/,
                                        int rounds) override {
    std::vector<std::vector<double>> times;
    for (const Plan& plan : plans) {
      const std::string text = describe(plan);
      samples_[text] += rounds;
      const auto planted = [&](const auto& entry) { return text.starts_with(entry.first); };
      const auto found = std::ranges::find_if(times_, planted);
      std::vector<double>& own = times.emplace_back(rounds, found->second);
      for (int i = 1; i < rounds; ++i) own[i] *= i % 2 == 0 ? 1 + swing_ : 1 - swing_;
    }
    return times;
  }

  [[nodiscard]] int sm_count() const override { return 100; }

  // Plans whose description starts so. The latest holds.
  void plant(const std::string& start, double milliseconds) {
    times_.insert(times_.begin(), {start, milliseconds});
  }

  Ranking search(const Problem& problem) {
    return search_plans(problem, {&usual_, &other_, &slow_, &refused_}, *this);
  }

  static Problem sized(int64_t m, int64_t n) { return {.label = "", .m = m, .n = n, .k = 4096}; }

  tw_kernel usual_ = named("usual");
  tw_kernel other_ = named("other");
  tw_kernel slow_ = named("slow");
  tw_kernel refused_ = named("refused");
  tw_kernel skinny_ = named("skinny");
  const tw_kernel* automatic_ = &usual_;
  std::vector<std::pair<std::string, double>> times_ = {
      {"usual split=none", 1}, {"slow", 3}, {"", 1.3}};
  double swing_ = 0;
  std::map<std::string, int> samples_;
  const KernelNames both_ = {"usual", "other"};
};

TEST_F(ProfilerSearch, FindsASplitThatTheLibraryWouldNotChoose) {
  for (const std::string split : {"cluster:7", "serial:5", "parallel:8", "stream:2"}) {
    plant("other", 1.2);
    plant("other split=" + split, 0.8);
    const Ranking ranking = search(sized(1024, 16));
    EXPECT_EQ(describe(ranking.nominee(both_)), "other split=" + split + " along_m swizzle=3");
    EXPECT_THAT(ranking.row_times().by_kernel, ElementsAre(Pair("other", 0.8), Pair("usual", 1)));
    EXPECT_EQ(ranking.nominee({"usual"}).kernel, &usual_);
  }
}

TEST_F(ProfilerSearch, FindsASkinnyPlanWhereTheLibraryChoosesATiledOne) {
  for (const std::string split : {"cluster:7", "parallel:8"}) {
    plant("skinny", 1.2);
    plant("skinny split=" + split, 0.8);
    const Ranking ranking = search_plans(sized(4096, 2), {&usual_, &skinny_}, *this);
    const Plan nominee = ranking.nominee({"usual", "skinny"});
    EXPECT_EQ(describe(nominee), "skinny split=" + split);
    samples_.clear();
    EXPECT_EQ(describe(search_rasters(sized(8192, 8192), nominee, ranking, *this)),
              describe(nominee));
    EXPECT_THAT(samples_, ElementsAre());
  }
}

TEST_F(ProfilerSearch, FindsATiledPlanWhereTheLibraryChoosesASkinnyOne) {
  automatic_ = &skinny_;
  plant("usual split=serial:5", 0.8);
  const Ranking ranking = search_plans(sized(1024, 16), {&usual_, &skinny_}, *this);
  EXPECT_EQ(describe(ranking.nominee({"usual", "skinny"})),
            "usual split=serial:5 along_m swizzle=3");
  EXPECT_EQ(ranking.row_times().automatic, 1.3);
}

TEST_F(ProfilerSearch, NeverSplitsAGroupedProductOrTurnsItsBands) {
  Problem problem = sized(4096, 1024);
  problem.epilogue_args.groups.count = 4;
  const Ranking ranking = search(problem);
  plant("usual split=none along_m swizzle=8", 0.8);
  EXPECT_EQ(search_rasters(problem, ranking.nominee(both_), ranking, *this).band_width, 8);
  EXPECT_THAT(samples_, Each(Key(HasSubstr("split=none along_m"))));
}

TEST_F(ProfilerSearch, FindsANarrowerTileForGroups) {
  Problem problem = sized(1024, 1024);
  problem.epilogue_args.groups.count = 4;
  usual_.grouped = 1;
  usual_.least_tile.n = 8;
  plant("usual width=32", 0.8);
  EXPECT_EQ(search(problem).nominee(both_).tile_width, 32);
}

TEST_F(ProfilerSearch, FindsAClusterThatTheLibraryWouldNotChoose) {
  usual_.most_cluster = {8, 8, 1};
  plant("usual cluster=1x1", 1);
  plant("usual cluster=2x4", 0.8);
  EXPECT_THAT(describe(search(sized(1024, 1024)).nominee(both_)), HasSubstr("usual cluster=2x4"));
}

TEST_F(ProfilerSearch, ASearchOfKernelsTimesOnlyTheLibrarysOwnPlans) {
  const Ranking ranking = search_plans(sized(1024, 16), {&usual_, &other_}, *this, Depth::kKernels);
  EXPECT_THAT(samples_, Each(Key(HasSubstr("split=none"))));
  EXPECT_THAT(ranking.row_times().by_kernel, ElementsAre(Pair("usual", 1)));
}

TEST_F(ProfilerSearch, SpendsOneSampleOnAPlanThatIsClearlySlow) {
  search(sized(1024, 16));
  EXPECT_EQ(std::ranges::count_if(samples_, testing::Matches(Pair(HasSubstr("slow"), 1))), 1);
  EXPECT_THAT(samples_, Not(Contains(Key(HasSubstr("slow split=cluster")))));
  EXPECT_EQ(samples_.at("other split=none along_m swizzle=3"), 1);
}

TEST_F(ProfilerSearch, DoesNotSliceAProblemOfManyWaves) {
  search(sized(8192, 8192));
  EXPECT_THAT(samples_, Each(Key(testing::ContainsRegex("split=(none|stream)"))));
}

TEST_F(ProfilerSearch, ALeadWithinTheNoiseDoesNotDisplaceTheAutomaticPlan) {
  plant("other split=none", 0.98);
  EXPECT_EQ(search(sized(1024, 16)).nominee(both_).kernel, &other_);

  swing_ = 0.02;
  const Ranking noisy = search(sized(1024, 16));
  EXPECT_EQ(noisy.plans.front().plan.kernel, &other_);
  EXPECT_EQ(noisy.nominee(both_).kernel, &usual_);
  EXPECT_EQ(noisy.row_times().by_kernel.at("other"), noisy.row_times().automatic);
}

TEST_F(ProfilerSearch, ANomineeMustWinTwiceUnlessItSavesAKernel) {
  const Ranking ranking = search(sized(1024, 16));
  EXPECT_TRUE(ranking.confirms(0.98, 1, both_));
  EXPECT_FALSE(ranking.confirms(0.995, 1, both_));
  EXPECT_TRUE(ranking.confirms(1.005, 1, {"other"}));
  EXPECT_FALSE(ranking.confirms(1.02, 1, {"other"}));
}

TEST_F(ProfilerSearch, KeepsToTheChosenKernels) {
  const Ranking ranking = search_plans(sized(1024, 16), {&other_}, *this);
  EXPECT_THAT(ranking.row_times().by_kernel, ElementsAre(Key("other")));
  EXPECT_TRUE(ranking.confirms(1.3, 1, {"other"}));
  EXPECT_THROW(search_plans(sized(1024, 16), {&refused_}, *this), Error);
}

TEST_F(ProfilerSearch, ChangesTheRasterOnlyForAClearGain) {
  const Problem problem = sized(8192, 1536);
  const Ranking ranking = search(problem);
  const auto refined = [&] {
    return describe(search_rasters(problem, ranking.nominee(both_), ranking, *this));
  };
  plant("usual split=none along_n swizzle=16", 0.995);
  EXPECT_EQ(refined(), "usual split=none along_m swizzle=3");
  plant("usual split=none along_m swizzle=12", 0.95);  // The whole breadth.
  EXPECT_EQ(refined(), "usual split=none along_m swizzle=12");
}

TEST_F(ProfilerSearch, TimesNoRasterWhereTheOrderCannotMatter) {
  for (const Problem& problem : {sized(65536, 16), sized(1024, 1024)}) {
    const Ranking ranking = search(problem);
    samples_.clear();
    search_rasters(problem, ranking.nominee(both_), ranking, *this);
    EXPECT_THAT(samples_, ElementsAre());
  }
}

}  // namespace
}  // namespace tilewright::profiler
