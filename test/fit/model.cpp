// The selector's model, for Python to question. It needs no GPU.
#include <algorithm>
#include <cmath>
#include <map>
#include <span>

#include "fit/trial.hpp"
#include "host/fakes.hpp"
#include "runtime/algorithms/skinny/cost.hpp"

namespace tilewright::fit {
namespace {

Device& gpu() {
  static Device device = test::fake::h100();
  return device;
}

const Candidates& candidates_of(const Trial& trial, const Problem& problem) {
  static std::map<std::pair<tw_type, int32_t>, Candidates> known;
  return known.try_emplace({trial.type, trial.layout}, Candidates::Key(problem), gpu(), built_kernels())
      .first->second;
}

Trial with_plan(Trial trial, const TiledPlan& plan, float cycles) {
  const Registry all = built_kernels();
  trial.kernel = static_cast<int32_t>(std::ranges::find(all, plan.entry) - all.begin());
  trial.width = plan.blocking.tile_width;
  trial.cluster_m = plan.blocking.cluster.m;
  trial.cluster_n = plan.blocking.cluster.n;
  trial.split = plan.split.mode;
  trial.count = plan.split.count;
  trial.microseconds = cycles / real(gpu().cycles_per_microsecond);
  return trial;
}

TiledPlan plan_of(const Trial& trial) {
  return {.entry = built_kernels()[trial.kernel],
          .split = {trial.split, trial.count},
          .blocking = {trial.width, {trial.cluster_m, trial.cluster_n, 1}}};
}

}  // namespace

// H100s differ in this.
FIT_API int fit_count_clusters_of_four() { return current_device().clusters[4]; }
FIT_API void fit_set_clusters_of_four(int count) { gpu().clusters[4] = count; }

// The plans must be complete.
FIT_API void fit_estimate(Trial* trials, size_t count) {
  Problem problem{};
  const Trial* validated = nullptr;
  for (Trial& trial : std::span(trials, count)) {
    if (!validated || validated->shape() != trial.shape()) {
      problem = validate(trial.product(), Purpose::kPlanning);
      validated = &trial;
    }
    if (trial.threads != 0) {
      const auto design = trial.design(problem);
      const bool fits = design && design->shared_bytes() <= gpu().shared_bytes;
      trial.microseconds = fits ? skinny::estimate(*design, problem, gpu()) / real(gpu().cycles_per_microsecond) : INFINITY;
      continue;
    }
    const TiledPlan plan = plan_of(trial);
    const tw_kernel& kernel = plan.entry->description;
    const Panel panel = PanelChooser(problem).choose(kernel);
    const Tiling tiling = tiling_of(kernel, plan.blocking, panel, problem.k());
    const Estimate cycles =
        CostModel(*plan.entry, problem, panel, tiling, gpu()).estimate(plan.split);
    trial.microseconds = cycles.total / real(gpu().cycles_per_microsecond);
  }
}

FIT_API void fit_describe(Trial* trials, size_t count, int* out) {
  for (Trial& trial : std::span(trials, count)) {
    const Problem problem = validate(trial.product(), Purpose::kPlanning);
    const auto design = trial.design(problem);
    if (design) {
      const auto& b = design->blocking;
      const int v[] = {b.tile.m, b.tile.n, b.tile.k, b.tile.product, b.teams.m, b.teams.n, design->parts, int(design->blocks()), design->tiles_of_block(), design->shared_bytes(), design->blocks_per_sm(gpu()), design->streams_k(), int(design->cover.rows()), b.a.steps, b.b.steps, b.staging.steps, b.a.aligned, b.b.aligned, int(design->scratch_bytes()>>10), design->split};
      std::ranges::copy(v, out);
    }
    out += 20;
  }
}

// Lists the plans that the selector estimates for each wish, at most `room`. Returns how many.
FIT_API size_t fit_list_estimates(const Trial* wishes, size_t count, Trial* found, size_t room) {
  size_t used = 0;
  for (const Trial& wish : std::span(wishes, count)) {
    const Problem problem = validate(wish.product(), Purpose::kPlanning);
    std::vector<EstimatedPlan> estimated;
    at_api_boundary([&] {  // A wish that is refused adds nothing.
      select(problem, validate_tiled_plan(wish.plan(), problem, built_kernels()), gpu(),
             candidates_of(wish, problem), &estimated);
    });
    for (const EstimatedPlan& one : estimated) {
      if (used < room) found[used++] = with_plan(wish, one.plan, one.cycles.total);
    }
  }
  return used;
}

// Fills in the selector's own choice.
FIT_API void fit_choose(Trial* trials, size_t count) {
  for (Trial& trial : std::span(trials, count)) {
    const Problem problem = validate(trial.product(), Purpose::kPlanning);
    trial = with_plan(trial, select(problem, {}, gpu(), candidates_of(trial, problem)).plan, 0);
  }
}

}  // namespace tilewright::fit
