#include "tune/search.hpp"

#include <algorithm>
#include <cmath>
#include <set>
#include <string>

#include "measure/measure.hpp"
#include "sweep/plans.hpp"

namespace tilewright::profiler {
namespace {

struct Effort {
  double sample_milliseconds;
  int rounds;
};

constexpr Effort kScreening = {0.1, 1};
constexpr Effort kRanking = {0.4, 6};
// Of a sample. Capturing one costs more than running a short one.
constexpr int kMostLaunches = 24;

// A kernel's other splits are tried if the library's split of it is this near the fastest.
constexpr double kSplitSearchRatio = 1.25;
constexpr double kSplitSearchExtraMilliseconds = 0.002;
constexpr double kBlockingRatio = 1.12;  // And its other clusters, if it is this near.
constexpr int kMostWavesOfSlices = 8;    // Beyond that, slices add work and fill no idle SM.
constexpr int kLargestCluster = 8;

// These are ranked: the fastest few plans, and the best one of each kernel that comes near.
constexpr size_t kLeaders = 6;
constexpr double kContendingRatio = 1.12;

constexpr double kLeastMargin = 0.01;
constexpr double kMostMargin = 0.05;

// Hands out each complete plan once, because many requests complete to the same plan.
class DistinctPlans {
 public:
  explicit DistinctPlans(const Bench& bench) : bench_(bench) {}

  void add(const Plan& wanted, std::vector<Plan>& plans) {
    const std::optional<Plan> plan = bench_.complete(wanted);
    if (plan && seen_.insert(describe(*plan)).second) plans.push_back(*plan);
  }

 private:
  const Bench& bench_;
  std::set<std::string> seen_;
};

int launches_for(const Effort& effort, double milliseconds) {
  const double launches = std::ceil(effort.sample_milliseconds / milliseconds);
  return static_cast<int>(std::clamp<double>(launches, 1, kMostLaunches));
}

std::vector<Timed> medians(const std::vector<Plan>& plans,
                           const std::vector<std::vector<double>>& times) {
  std::vector<Timed> timed(plans.size());
  for (size_t i = 0; i < plans.size(); ++i) timed[i] = {plans[i], median(times[i])};
  return timed;
}

void sort_by_time(std::vector<Timed>& timed) {
  std::ranges::stable_sort(timed, {}, &Timed::milliseconds);
}

// The usual distance between a plan's quartiles: about two standard errors of a comparison.
double margin_of(std::vector<std::vector<double>> times) {
  std::vector<double> spreads;
  for (std::vector<double>& own : times) {
    std::ranges::sort(own);
    const size_t quarter = own.size() / 4;
    spreads.push_back((own[own.size() - 1 - quarter] - own[quarter]) / median(own));
  }
  return std::clamp(median(spreads), kLeastMargin, kMostMargin);
}

// How the tiles of a kernel's clusters cover D, in the caller's terms.
struct Coverage {
  int64_t along_m;
  int64_t along_n;
  int64_t blocks;
};

// The plan must be complete.
Coverage coverage_of(const Problem& problem, const Plan& plan) {
  if (plan.algorithm == TW_ALGORITHM_SKINNY) {
    // It has no bands. The plan does not tell its blocks, so this is about the fewest it can have.
    constexpr int64_t kMostResultsOfBlock = 8192;
    return {1, 1, (problem.m * problem.n * problem.batches - 1) / kMostResultsOfBlock + 1};
  }
  tw_shape tile = plan.kernel->tile;
  if (plan.tile_width != 0)
    (plan.kernel->least_tile.m < tile.m ? tile.m : tile.n) = plan.tile_width;
  const int64_t down =
      (problem.features() * problem.products() - 1) / (tile.m * plan.cluster.m) + 1;
  const int64_t width = int64_t{tile.n} * plan.cluster.n;
  int64_t across = 0;
  for (const int64_t tokens : problem.is_grouped()
                                  ? problem.epilogue_args.groups.sizes(problem.tokens())
                                  : std::vector{problem.tokens()}) {
    across += (tokens + width - 1) / width;
  }
  const int64_t blocks = down * across * problem.batches * plan.cluster.m * plan.cluster.n;
  if (problem.order == TW_ROW_MAJOR) return {across, down, blocks};
  return {down, across, blocks};
}

std::vector<Plan> splits_of(const Plan& usual, const Problem& problem, const Bench& bench) {
  if (problem.is_grouped()) return {};
  const tw_kernel* kernel = usual.kernel;
  const auto split = [&](tw_split mode, int count) {
    Plan plan(kernel);
    plan.split = mode;
    plan.split_count = count;
    return plan;
  };
  const auto usual_count = [&](tw_split mode) {
    const std::optional<Plan> chosen = bench.complete(split(mode, 0));
    return chosen ? chosen->split_count : 2;
  };
  const int64_t most_slices =
      kMostWavesOfSlices * bench.sm_count() / coverage_of(problem, usual).blocks;

  std::vector<Plan> plans = {split(TW_SPLIT_NONE, 0), split(TW_SPLIT_STREAM, 0)};
  if (most_slices >= kMostWavesOfSlices) {  // The tiles alone leave SMs idle.
    plans.push_back(split(TW_SPLIT_STREAM, usual_count(TW_SPLIT_STREAM) / 2));
  }
  for (int count = 2; count <= std::min<int64_t>(kLargestCluster, most_slices); ++count) {
    plans.push_back(split(TW_SPLIT_CLUSTER, count));
  }
  for (const tw_split mode : {TW_SPLIT_SERIAL, TW_SPLIT_PARALLEL}) {
    const int own = usual_count(mode);
    for (const int count : {own, own / 2, own - 1, own + 1, 2 * own}) {
      if (count >= 2 && count <= most_slices) plans.push_back(split(mode, count));
    }
  }
  return plans;
}

// The kernel in each cluster that it takes, and with the widths that the library may not try.
std::vector<Plan> blockings_of(const tw_kernel* kernel) {
  std::vector<Plan> plans;
  for (int m = kernel->cluster.m; m <= kernel->most_cluster.m; m *= 2) {
    for (int n = kernel->cluster.n; n <= kernel->most_cluster.n && m * n <= kLargestCluster;
         n *= 2) {
      plans.emplace_back(kernel).cluster = {m, n, 1};
    }
  }
  const auto [m, n, k] = kernel->tile;
  if (kernel->least_tile.m < m) plans.emplace_back(kernel).tile_width = m;
  if (kernel->least_tile.n < n) plans.emplace_back(kernel).tile_width = n;
  // The library cannot know the sizes of groups, so it never narrows their tiles.
  for (int width = n / 2; kernel->grouped != 0 && width >= n / 4; width /= 2) {
    if (width % kernel->least_tile.n == 0) plans.emplace_back(kernel).tile_width = width;
  }
  return plans;
}

// Every kernel as the library would run it, and then the fast ones with other splits and clusters.
std::vector<Timed> screen(const Problem& problem, const Kernels& kernels, Depth depth,
                          Bench& bench) {
  DistinctPlans distinct(bench);
  std::vector<Plan> usual;
  for (const tw_kernel* kernel : kernels) distinct.add(Plan(kernel), usual);
  if (usual.empty()) throw Error(TW_NO_KERNEL, "none of the chosen kernels serves it on this GPU");

  const Plan typical = bench.complete(Plan()).value_or(usual.front());
  const int launches = launches_for(kScreening, bench.time({typical}, 2, 1).front().front());
  const auto time = [&](const std::vector<Plan>& plans) {
    return medians(plans, bench.time(plans, launches, kScreening.rounds));
  };
  std::vector<Timed> timed = time(usual);
  sort_by_time(timed);
  if (depth == Depth::kKernels) return timed;

  const double limit =
      timed.front().milliseconds * kSplitSearchRatio + kSplitSearchExtraMilliseconds;
  std::vector<Plan> others;
  for (const auto& [plan, milliseconds] : timed) {
    if (milliseconds > limit) break;
    for (const Plan& split : splits_of(plan, problem, bench)) distinct.add(split, others);
    if (milliseconds > timed.front().milliseconds * kBlockingRatio) continue;
    for (const Plan& blocking : blockings_of(plan.kernel)) distinct.add(blocking, others);
  }
  if (!others.empty()) std::ranges::copy(time(others), std::back_inserter(timed));
  sort_by_time(timed);
  return timed;
}

}  // namespace

Ranking search_plans(const Problem& problem, const Kernels& kernels, Bench& bench, Depth depth) {
  const std::vector<Timed> screened = screen(problem, kernels, depth, bench);
  const double fastest = screened.front().milliseconds;

  DistinctPlans distinct(bench);
  std::vector<Plan> candidates;
  const std::optional<Plan> automatic = bench.complete(Plan());
  const bool has_automatic = automatic && std::ranges::count(kernels, automatic->kernel) > 0;
  if (has_automatic) distinct.add(*automatic, candidates);
  std::set<const tw_kernel*> entered;
  for (size_t i = 0; i < screened.size(); ++i) {
    const auto& [plan, milliseconds] = screened[i];
    if (milliseconds > fastest * kContendingRatio) break;
    if (entered.insert(plan.kernel).second || i < kLeaders) distinct.add(plan, candidates);
  }

  const auto times = bench.time(candidates, launches_for(kRanking, fastest), kRanking.rounds);
  Ranking ranking = {medians(candidates, times), {}, margin_of(times), screened.size()};
  if (has_automatic) ranking.automatic = ranking.plans.front();
  sort_by_time(ranking.plans);
  return ranking;
}

Plan search_rasters(const Problem& problem, const Plan& plan, const Ranking& ranking,
                    Bench& bench) {
  const Coverage coverage = coverage_of(problem, plan);
  const bool one_wave = coverage.blocks <= bench.sm_count();
  if (one_wave || coverage.along_m == 1 || coverage.along_n == 1) return plan;

  std::vector<Plan> plans = {plan};
  for (const tw_raster raster : {TW_RASTER_ALONG_M, TW_RASTER_ALONG_N}) {
    if (problem.is_grouped() && raster != plan.raster) continue;  // Its bands cross the tokens.
    const int64_t breadth = raster == TW_RASTER_ALONG_M ? coverage.along_n : coverage.along_m;
    for (const int width : {2, 4, 8, 16, 32}) {
      Plan other = plan;
      other.raster = raster;
      other.band_width = static_cast<int32_t>(std::min<int64_t>(width, breadth));
      if (raster != plan.raster ||
          other.band_width != std::min<int64_t>(plan.band_width, breadth)) {
        plans.push_back(other);
      }
      if (width >= breadth) break;
    }
  }
  const int launches = launches_for(kRanking, ranking.plans.front().milliseconds);
  const std::vector<Timed> timed = medians(plans, bench.time(plans, launches, kRanking.rounds));
  const Timed fastest = std::ranges::min(timed, {}, &Timed::milliseconds);
  return ranking.beats(fastest.milliseconds, timed.front().milliseconds) ? fastest.plan : plan;
}

}  // namespace tilewright::profiler
