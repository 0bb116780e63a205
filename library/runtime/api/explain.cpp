#include "runtime/api/explain.hpp"

#include <algorithm>
#include <iomanip>

#include "runtime/algorithms/tiled/can_implement.hpp"
#include "runtime/support/error.hpp"

namespace tilewright {
namespace {

constexpr size_t kRunnersUp = 3;

std::string describe(const Problem& problem) {
  const Problem own = problem.flipped ? flip(problem) : problem;
  return concat(own.m(), 'x', own.n(), 'x', own.k(), problem.flipped ? " row-major" : "",
                own.batches() == 1 ? "" : concat(" in ", own.batches(), " batches"),
                own.d.indirect ? " by pointers" : "", ", as ", signature_of(problem),
                problem.arithmetic == TW_ARITHMETIC_DEFAULT
                    ? ""
                    : concat(" with ", tw_arithmetic_name(problem.arithmetic)),
                problem.grouped ? concat(", in ", problem.groups.count, " groups") : "",
                problem.epilogue ? concat(", with the epilogue ", problem.epilogue->name) : "",
                problem.batch_invariant ? ", batch-invariant" : "");
}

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
  const tw_plan own = publish(plan, problem);
  const bool copies_a = (problem.flipped ? plan.panel.b_bytes : plan.panel.a_bytes) > 0;
  const bool copies_b = (problem.flipped ? plan.panel.a_bytes : plan.panel.b_bytes) > 0;
  return concat(kernel_and_split(plan), ", bands of ", own.band_width, " along ",
                own.raster == TW_RASTER_ALONG_M ? 'm' : 'n', copies_a ? ", a repacked" : "",
                copies_b ? ", b repacked" : "",
                plan.panel.k_ranges > 1 ? concat(", k in ", plan.panel.k_ranges, " ranges") : "",
                ", ", own.workspace_bytes, " bytes of scratch");
}

}  // namespace

std::string explain(const Problem& problem, const Choice& choice, const Device& device) {
  const auto time = [&](double cycles) {
    return concat(std::fixed, std::setprecision(1), cycles / device.cycles_per_microsecond, " us");
  };
  std::vector<Candidate> ranked = choice.weighed;
  std::ranges::stable_sort(ranked, {}, &Candidate::rank);
  const Estimate& best = ranked.front().cycles;
  const std::string reason = choice.tuned ? "the tuning file chose it"
                             : ranked.size() == 1
                                 ? "it is the only plan"
                                 : concat("it is the fastest of ", ranked.size(), " likely plans");

  std::string text =
      concat(describe(problem), ": ", describe(choice.plan, problem), "\n  because ", reason,
             "; estimated ", time(best.total), ": launches ", time(best.launches), ", repacking ",
             time(best.repacking), ", blocks ", time(best.blocks), " beside memory ",
             time(best.memory), ", adding parts ", time(best.meeting), '\n');
  for (size_t i = 1; i < std::min(ranked.size(), 1 + kRunnersUp); ++i) {
    text += concat("  not ", kernel_and_split(ranked[i].plan), ": ", time(ranked[i].cycles.total),
                   '\n');
  }
  return text;
}

}  // namespace tilewright
