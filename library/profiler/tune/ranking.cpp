#include "tune/ranking.hpp"

#include <algorithm>

namespace tilewright::profiler {

RowTimes Ranking::row_times() const {
  RowTimes row;
  if (automatic) row.automatic = automatic->milliseconds;
  for (const auto& [plan, time] : plans) {
    row.by_kernel.emplace(plan.kernel->name,
                          beats(time, row.automatic) ? time : std::max(time, row.automatic));
  }
  return row;
}

Plan Ranking::nominee(const KernelNames& kept) const {
  const auto is_kept = [&](const Timed& one) { return kept.contains(one.plan.kernel->name); };
  const Timed& fastest = *std::ranges::find_if(plans, is_kept);
  if (automatic && is_kept(*automatic) && !beats(fastest.milliseconds, automatic->milliseconds)) {
    return automatic->plan;
  }
  return fastest.plan;
}

bool Ranking::confirms(double nominee_milliseconds, double automatic_milliseconds,
                       const KernelNames& kept) const {
  if (!automatic) return true;
  if (kept.contains(automatic->plan.kernel->name)) {
    return beats(nominee_milliseconds, automatic_milliseconds);
  }
  return !beats(automatic_milliseconds, nominee_milliseconds);
}

}  // namespace tilewright::profiler
