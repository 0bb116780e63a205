#include "runtime/algorithms/tuned.hpp"

#include <algorithm>
#include <tuple>

#include "runtime/algorithms/tiled/can_implement.hpp"

namespace tilewright {
namespace {

constexpr int kAlignment = 16;  // What a tuning file means by aligned.

auto sides_of(const TunedChoice& choice) {
  return std::tuple(choice.problem.m, choice.problem.n, choice.problem.k);
}

TunedProblem as_tuned(const Problem& problem, const tw_kernel& kernel) {
  return {.m = problem.m(),
          .n = problem.n(),
          .k = problem.k(),
          .batches = problem.batches(),
          .reads_c = problem.beta != 0,
          .unaligned_a = !problem.a.aligned_to(kAlignment) || !problem.gate.aligned_to(kAlignment),
          .unaligned_b = !problem.b.aligned_to(kAlignment),
          .unaligned_d = !problem.d.aligned_to(kAlignment),
          .transposed_a = kernel.any_layout != 0 && problem.a.row_major,
          .transposed_b = kernel.any_layout != 0 && problem.b.row_major,
          .arithmetic = problem.arithmetic,
          .pointers = problem.d.indirect,
          .groups = problem.groups.count,
          .has_epilogue = problem.epilogue != nullptr};
}

// Worked out here and not stored in the file, because a later release may need another amount.
bool has_scratch_for(const TunedChoice& choice, const Problem& problem) {
  const bool keeps_sums =
      choice.split.mode != TW_SPLIT_NONE && choice.split.mode != TW_SPLIT_CLUSTER;
  const tw_kernel& kernel = choice.entry->description;
  if (kernel.algorithm == TW_ALGORITHM_SKINNY) {
    const size_t slice = slice_bytes({problem.m(), problem.n(), problem.batches()}, kernel);
    return !keeps_sums || (choice.split.mode == TW_SPLIT_PARALLEL &&
                           slice <= problem.resources.scratch_budget() / choice.split.count);
  }
  if (!keeps_sums && !needs_copy(problem.a, kernel) &&
      !needs_copy(problem.b.transposed(), kernel)) {
    return true;
  }
  Problem unlimited = problem;  // Under the limit, it would be cut into slower panels.
  unlimited.resources.scratch_limit.reset();
  TiledPlan plan{.panel = PanelChooser(unlimited, choice.split.mode).choose(kernel)};
  const Tiling tiling = tiling_of(kernel, choice.blocking, plan.panel, problem.k());
  // The selector would narrow the tiles to make up the count, and those may need more.
  const bool is_limited = problem.resources.scratch_limit.has_value();
  if (is_limited && feasible(choice.split, tiling).count < choice.split.count) return false;
  plan.split_scratch = scratch_of(choice.split, kernel, plan.panel, tiling);
  return plan.scratch_bytes() <= problem.resources.scratch_budget();
}

// The problem is the one that is planned: stacked, if it has a gate.
bool can_run(const TunedChoice& choice, const Problem& problem, const Device& device) {
  const tw_kernel& kernel = choice.entry->description;
  return runs_on(kernel, device) &&
         device.clusters.at(blocks_in(cluster_of(kernel, choice.blocking))) > 0 &&
         (choice.split.mode != TW_SPLIT_CLUSTER ||
          can_split_in_cluster(*choice.entry, choice.split.count, problem, device)) &&
         has_scratch_for(choice, problem);
}

}  // namespace

std::optional<TiledPlan> look_up(const Tuning& tuning, const Problem& problem,
                                 const Device& device) {
  if (problem.batch_invariant || problem.resources.sm_limit != 0 ||
      device.sm_count != tuning.sm_count || device.name != tuning.gpu) {
    return std::nullopt;
  }
  const std::tuple sides(problem.m(), problem.n(), problem.k());
  for (auto choice = std::ranges::lower_bound(tuning.choices, sides, {}, sides_of);
       choice != tuning.choices.end() && sides_of(*choice) == sides; ++choice) {
    const tw_kernel& kernel = choice->entry->description;
    if (can_implement(kernel, problem.signature()) &&
        choice->problem == as_tuned(problem, kernel) &&
        can_run(*choice, problem.gated() ? problem.stacked() : problem, device)) {
      return TiledPlan{.entry = choice->entry,
                       .split = choice->split,
                       .raster = choice->raster,
                       .band_width = choice->band_width,
                       .blocking = choice->blocking};
    }
  }
  return std::nullopt;
}

}  // namespace tilewright
