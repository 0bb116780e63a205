#include "runtime/algorithms/planner.hpp"

#include <algorithm>
#include <memory>

#include "runtime/algorithms/plan_cache.hpp"
#include "runtime/algorithms/tiled/tuned.hpp"
#include "runtime/memory/pool.hpp"
#include "runtime/support/once.hpp"
#include "runtime/support/singleton.hpp"

namespace tilewright {
namespace {

// What is remembered of one partition of a GPU.
struct PlanCache {
  OncePer<Lineup::Kind, Lineup> candidates;
  RecentPlans recent;
};

PlanCache& cache_of(const Device& device) {
  struct Caches : OncePer<Device::Partition, std::unique_ptr<PlanCache>> {};
  return *singleton<Caches>().get(device.partition(), std::make_unique<PlanCache>);
}

const Lineup& lineup_for(const Problem& problem, const Device& device) {
  const Lineup::Kind kind(problem);
  return cache_of(device).candidates.get(kind,
                                         [&] { return Lineup(kind, device, built_kernels()); });
}

Choice choose_within_cap(const Problem& essence, const TiledPlan& wanted, const Device& device,
                         bool with_reasons) {
  const auto tuned = wanted.is_automatic(essence) ? tuned_plan(essence, device) : std::nullopt;
  Choice choice{.plan = {}, .tuned = tuned.has_value()};
  choice.plan = select(essence, tuned.value_or(wanted), device, lineup_for(essence, device),
                       with_reasons ? &choice.weighed : nullptr);
  return choice;
}

// A call takes more than the pool keeps only if that is faster even in a program that synchronises
// after every call, and so has the rest mapped anew each time.
Choice choose_anew(const Problem& essence, const TiledPlan& wanted, const Device& device,
                   bool with_reasons) {
  Choice choice = choose_within_cap(essence, wanted, device, with_reasons);
  if (!essence.resources.is_pooled || choice.plan.scratch_bytes() <= kPoolBytes) return choice;

  Problem within_pool = essence;
  within_pool.resources.scratch_cap = kPoolBytes;
  const auto microseconds = [&](const Choice& one) {
    const Estimate cycles = std::ranges::min(one.weighed, {}, &Candidate::rank).cycles;
    return cycles.total / device.cycles_per_microsecond +
           microseconds_to_map(one.plan.scratch_bytes());
  };
  return std::ranges::min(choose_within_cap(essence, wanted, device, true),
                          choose_within_cap(within_pool, wanted, device, true), {}, microseconds);
}

}  // namespace

TiledPlan choose(const Problem& problem, const TiledPlan& wanted, const Device& device) {
  const Problem essence = essence_of(problem, device);
  if (!wanted.is_automatic(essence)) return choose_anew(essence, wanted, device, false).plan;

  RecentPlans& recent = cache_of(device).recent;
  if (const std::optional<TiledPlan> plan = recent.find(essence)) return *plan;
  const TiledPlan plan = choose_anew(essence, wanted, device, false).plan;
  recent.keep(essence, plan);
  return plan;
}

Choice choose_with_reasons(const Problem& problem, const TiledPlan& wanted, const Device& device) {
  return choose_anew(essence_of(problem, device), wanted, device, true);
}

}  // namespace tilewright
