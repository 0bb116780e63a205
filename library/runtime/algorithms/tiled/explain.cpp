#include "runtime/algorithms/tiled/explain.hpp"

#include <algorithm>
#include <iomanip>

#include "runtime/support/error.hpp"

namespace tilewright {
namespace {

constexpr size_t kRunnersUp = 3;

std::string kernel_and_split(const TiledPlan& plan) {
  const auto [mode, count] = plan.split;
  const tw_kernel& kernel = plan.entry->description;
  const tw_shape cluster = plan.blocking.cluster;
  const bool narrowed = plan.blocking.tile_width < width_of(kernel.tile, kernel);
  return concat(kernel.name, narrowed ? concat(" narrowed to ", plan.blocking.tile_width) : "",
                blocks_in(cluster) > blocks_in(kernel.cluster)
                    ? concat(" in clusters of ", cluster.m, 'x', cluster.n)
                    : "",
                count == 1 ? "" : concat(", ", tw_split_name(mode), " split in ", count));
}

std::string describe(const TiledPlan& plan, const Problem& problem) {
  const tw_plan own = to_api_plan(plan, problem);
  const bool copies_a = (problem.flipped ? plan.panel.b_bytes : plan.panel.a_bytes) > 0;
  const bool copies_b = (problem.flipped ? plan.panel.a_bytes : plan.panel.b_bytes) > 0;
  return concat(kernel_and_split(plan), ", bands of ", own.band_width, " along ",
                own.raster == TW_RASTER_ALONG_M ? 'm' : 'n', copies_a ? ", a repacked" : "",
                copies_b ? ", b repacked" : "",
                plan.panel.k_ranges > 1 ? concat(", k in ", plan.panel.k_ranges, " ranges") : "",
                ", ", own.workspace_bytes, " bytes of scratch");
}

}  // namespace

std::string explain(const EstimatedPlan& best, std::vector<EstimatedPlan> estimated, bool is_tuned,
                    const Problem& problem, const Device& device) {
  const auto time = [&](double cycles) {
    return concat(std::fixed, std::setprecision(1), cycles / device.cycles_per_microsecond, " us");
  };
  const std::string reason =
      is_tuned                ? "the tuning file chose it"
      : estimated.size() == 1 ? "it is the only plan"
                              : concat("it is the fastest of ", estimated.size(), " likely plans");
  const Estimate& cycles = best.cycles;
  std::string text =
      concat(describe(best.plan, problem), "\n  because ", reason, "; estimated ",
             time(cycles.total), ": launches ", time(cycles.launches), ", repacking ",
             time(cycles.repacking), ", blocks ", time(cycles.blocks), " beside memory ",
             time(cycles.memory), ", split-K reduction ", time(cycles.reduction), '\n');
  std::ranges::stable_sort(estimated, {}, &EstimatedPlan::rank);
  for (size_t i = 1; i < std::min(estimated.size(), 1 + kRunnersUp); ++i) {
    text += concat("  not ", kernel_and_split(estimated[i].plan), ": ",
                   time(estimated[i].cycles.total), '\n');
  }
  return text;
}

}  // namespace tilewright
