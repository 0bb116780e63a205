// The selector's model, for Python to question. It needs no GPU.
#include <algorithm>
#include <cmath>
#include <map>
#include <span>

#include "fit/trial.hpp"
#include "host/fakes.hpp"
#include "runtime/algorithms/skinny/cost.hpp"
#include "runtime/algorithms/skinny/divisions.hpp"
#include "runtime/algorithms/skinny/search.hpp"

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

float microseconds_of(float cycles) { return cycles / real(gpu().cycles_per_microsecond); }

int32_t index_of(const KernelEntry* entry) {
  const Registry all = built_kernels();
  return static_cast<int32_t>(std::ranges::find(all, entry) - all.begin());
}

Trial with_design(Trial trial, const skinny::EstimatedDesign& estimated) {
  const auto& [choice, design, cycles] = estimated;
  trial.kernel = index_of(design.entry);
  trial.split = design.split;
  trial.count = design.parts;
  trial.threads = choice.threads;
  trial.k_teams = choice.k_teams;
  trial.stage_bytes = choice.stage_bytes;
  trial.microseconds = microseconds_of(cycles);
  return trial;
}

Trial with_plan(Trial trial, const TiledPlan& plan, float cycles) {
  trial.kernel = index_of(plan.entry);
  trial.width = plan.blocking.tile_width;
  trial.cluster_m = plan.blocking.cluster.m;
  trial.cluster_n = plan.blocking.cluster.n;
  trial.split = plan.split.mode;
  trial.count = plan.split.count;
  trial.microseconds = microseconds_of(cycles);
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
      trial.microseconds = INFINITY;
      if (!design || design->shared_bytes() > gpu().shared_bytes) continue;
      const skinny::CostModel model(*design, problem, skinny::Operands(problem), gpu());
      trial.microseconds = microseconds_of(model.estimate(*design));
      continue;
    }
    const TiledPlan plan = plan_of(trial);
    const tw_kernel& kernel = plan.entry->description;
    const Panel panel = PanelChooser(problem).choose(kernel);
    const Tiling tiling = tiling_of(kernel, plan.blocking, panel, problem.k());
    const Estimate cycles =
        CostModel(*plan.entry, problem, panel, tiling, gpu()).estimate(plan.split);
    trial.microseconds = microseconds_of(calibrated(cycles.total, kernel, problem, gpu()));
  }
}

FIT_API void fit_describe(Trial* trials, size_t count, int* out) {
  for (Trial& trial : std::span(trials, count)) {
    const Problem problem = validate(trial.product(), Purpose::kPlanning);
    const auto design = trial.threads ? trial.design(problem) : std::nullopt;
    if (design) {
      const auto& b = design->blocking;
      const int v[] = {b.tile.m, b.tile.n, b.tile.k, b.tile.product, design->parts, int(design->blocks()), design->tiles_of_block(), design->shared_bytes(), design->blocks_per_sm(gpu()), b.a.steps, b.b.steps, b.staging.steps, b.a.aligned+2*b.a.reads_vectors, b.b.aligned+2*b.b.reads_vectors, b.a.pitch, b.b.pitch};
      std::ranges::copy(v, out);
    }
    out += 16;
  }
}

// Lists the plans that the selector estimates for each wish, at most `room`. Returns how many.
FIT_API size_t fit_list_estimates(const Trial* wishes, size_t count, Trial* found, size_t room) {
  size_t used = 0;
  for (const Trial& wish : std::span(wishes, count)) {
    const Problem problem = validate(wish.product(), Purpose::kPlanning);
    if (wish.threads != 0) {
      const skinny::Operands operands(problem);
      const auto whole = skinny::Design::of(*built_kernels()[wish.kernel], problem, operands, wish.choice());
      if (!whole) continue;
      const skinny::CostModel model(*whole, problem, operands, gpu());
      for (const auto [mode, parts] : skinny::Divisions(*whole, problem, {}, gpu())) {
        const auto design = whole->in_parts(parts, mode, problem, operands);
        if (!design || design->shared_bytes() > gpu().shared_bytes || used == room) continue;
        found[used++] = with_design(wish, {wish.choice(), *design, model.estimate(*design)});
      }
      continue;
    }
    std::vector<EstimatedPlan> estimated;
    at_api_boundary([&] {  // A wish that is refused adds nothing.
      select(problem, validate_tiled_plan(wish.plan(), problem, built_kernels()), gpu(),
             candidates_of(wish, problem), &estimated);
    });
    for (const EstimatedPlan& one : estimated) {
      if (used < room) found[used++] = with_plan(wish, one.plan, calibrated(one.cycles.total, one.plan.entry->description, problem, gpu()));
    }
  }
  return used;
}

// Fills in the selector's own choice.
FIT_API void fit_choose(Trial* trials, size_t count) {
  for (Trial& trial : std::span(trials, count)) {
    const Problem problem = validate(trial.product(), Purpose::kPlanning);
    const Candidates& candidates = candidates_of(trial, problem);
    const EstimatedPlan tiled = select(problem, {}, gpu(), candidates);
    const float cycles = calibrated(tiled.cycles.total, tiled.plan.entry->description, problem, gpu());
    Trial chosen = with_plan(trial, tiled.plan, cycles);
    if (skinny::least_cycles(candidates.skinny_kernels, problem, gpu()) < cycles) {
      const auto found = skinny::search(candidates.skinny_kernels, problem, {}, gpu());
      if (found.cycles < cycles) chosen = with_design(trial, found);
    }
    trial = chosen;
  }
}

}  // namespace tilewright::fit
