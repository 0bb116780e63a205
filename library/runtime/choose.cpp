#include "runtime/choose.hpp"

#include <memory>
#include <utility>

#include "runtime/once.hpp"
#include "runtime/recent_plans.hpp"
#include "runtime/tuned.hpp"

namespace tilewright {
namespace {

const Lineup& lineup_for(const Problem& problem, const Device& device) {
  static auto& lineups = *new OncePer<std::pair<int, Lineup::Kind>, Lineup>;
  const Lineup::Kind kind(problem);
  return lineups.get({device.ordinal, kind}, [&] { return Lineup(kind, device, built_kernels()); });
}

RecentPlans& recent_plans_of(const Device& device) {
  static auto& of_devices = *new OncePer<int, std::unique_ptr<RecentPlans>>;
  return *of_devices.get(device.ordinal, std::make_unique<RecentPlans>);
}

Choice choose_anew(const Problem& essence, const Strategy& wanted, const Device& device,
                   bool with_reasons) {
  const auto tuned = wanted.is_automatic(essence) ? tuned_plan(essence, device) : std::nullopt;
  Choice choice{.plan = {}, .tuned = tuned.has_value()};
  choice.plan = select(essence, tuned.value_or(wanted), device, lineup_for(essence, device),
                       with_reasons ? &choice.weighed : nullptr);
  return choice;
}

}  // namespace

Strategy choose(const Problem& problem, const Strategy& wanted, const Device& device) {
  const Problem essence = essence_of(problem, device);
  if (!wanted.is_automatic(essence)) return choose_anew(essence, wanted, device, false).plan;

  RecentPlans& recent = recent_plans_of(device);
  if (const std::optional<Strategy> plan = recent.find(essence)) return *plan;
  const Strategy plan = choose_anew(essence, wanted, device, false).plan;
  recent.keep(essence, plan);
  return plan;
}

Choice choose_with_reasons(const Problem& problem, const Strategy& wanted, const Device& device) {
  return choose_anew(essence_of(problem, device), wanted, device, true);
}

}  // namespace tilewright
