#include "runtime/heuristics/select_grouped.hpp"

#include <algorithm>

#include "runtime/families/family.hpp"

namespace tilewright {
namespace {

// Routers deal tokens unevenly, so most tokens are in groups that are larger than the mean.
constexpr double kSkew = 1.5;

// What the cost model estimates in its place: a batch of equal products.
Problem as_batch(const Problem& problem) {
  const int64_t groups = std::min(problem.a.batches, problem.n());
  const double mean = static_cast<double>(problem.n()) / static_cast<double>(groups);
  const int64_t tokens = std::min(static_cast<int64_t>(kSkew * mean) + 1, problem.n());
  Problem batch = problem;
  batch.a.batches = groups;
  for (Matrix* matrix : {&batch.b, &batch.c, &batch.d}) {
    matrix->columns = tokens;
    matrix->batches = groups;
    matrix->batch_stride = matrix->ld * tokens;
  }
  return batch;
}

// The tile's width once a group's tokens are dealt evenly among the fewest.
int likely_width(const tw_kernel& kernel, int widest, int64_t tokens) {
  if (widest == 0) return 0;
  const int64_t even = ceil_div(tokens, ceil_div<int64_t>(tokens, widest));
  return static_cast<int>(round_up<int64_t>(even, kernel.least_tile.n));
}

}  // namespace

void estimate_grouped(const Problem& problem, const TiledPlan& wanted, const Device& device,
                      const Candidates& candidates, BestPlan& best) {
  const Problem batch = as_batch(problem);
  PanelChooser panels(problem);
  const auto estimate = [&](EstimatedPlan& candidate) {
    const TiledPlan& plan = candidate.plan;
    const tw_kernel& kernel = plan.entry->description;
    const Panel panel{plan.panel.m, std::min(batch.n(), plan.panel.n),
                      std::min(batch.batches(), plan.panel.batches), plan.panel.a_bytes,
                      plan.panel.b_bytes};
    const Blocking likely{likely_width(kernel, plan.blocking.tile_width, panel.n),
                          plan.blocking.cluster};
    const Tiling tiling = tiling_of(kernel, likely, panel, problem.k());
    const CostModel model =
        plan.entry->family->cost_model(*plan.entry, batch, panel, tiling, device);
    candidate.cycles = model.estimate(plan.split);
    best.consider(candidate);
  };

  for (const KernelEntry* entry : candidates.kernels) {
    const tw_kernel& kernel = entry->description;
    EstimatedPlan candidate{wanted};
    TiledPlan& plan = candidate.plan;
    plan.entry = entry;
    plan.panel = panels.choose(kernel);
    if (!best.has_scratch_for(candidate)) continue;
    if (plan.blocking.tile_width == 0) plan.blocking.tile_width = width_of(kernel.tile, kernel);
    plan.blocking.cluster = cluster_of(kernel, wanted.blocking);
    estimate(candidate);
    // A pair shares the loads of its tokens, which pays only where they are the larger load.
    const bool gains = kernel.tile.n > kernel.tile.m && batch.n() > 2 * kernel.tile.n;
    if (gains && wanted.blocking.cluster.m == 0 && kernel.cluster.m < kernel.most_cluster.m &&
        device.resident_clusters(2, problem.resources.sm_limit) > 0) {
      plan.blocking.cluster.m = 2;
      estimate(candidate);
    }
  }
}

}  // namespace tilewright
