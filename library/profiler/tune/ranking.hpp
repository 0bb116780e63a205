// What a search found for one problem, and which differences in it are more than noise.
#pragma once

#include <algorithm>
#include <optional>
#include <vector>

#include "tilewright/tilewright.hpp"
#include "tune/set_cover.hpp"

namespace tilewright::profiler {

struct Timed {
  Plan plan;
  double milliseconds = 0;
};

struct Ranking {
  std::vector<Timed> plans;        // The fastest first.
  std::optional<Timed> automatic;  // One of them, unless its kernel was not to be searched.
  double margin = 0;               // The share by which a time must be shorter to count as such.
  size_t tried = 0;

  [[nodiscard]] bool beats(double challenger, double holder) const {
    return challenger * (1 + margin) < holder;
  }

  // Each kernel at its best. A lead over the automatic plan within the margin counts as a tie.
  [[nodiscard]] RowTimes row_times() const {
    RowTimes row;
    if (automatic) row.automatic = automatic->milliseconds;
    for (const auto& [plan, time] : plans) {
      row.by_kernel.emplace(plan.kernel->name,
                            beats(time, row.automatic) ? time : std::max(time, row.automatic));
    }
    return row;
  }

  // The fastest plan of these kernels, one of which must be ranked. A tie goes to the automatic.
  [[nodiscard]] Plan nominee(const KernelNames& kept) const {
    const auto is_kept = [&](const Timed& one) { return kept.contains(one.plan.kernel->name); };
    const Timed& fastest = *std::ranges::find_if(plans, is_kept);
    if (!automatic || !is_kept(*automatic)) return fastest.plan;
    return beats(fastest.milliseconds, automatic->milliseconds) ? fastest.plan : automatic->plan;
  }

  // Whether the nominee stands after a second timing beside the automatic plan. Where that plan's
  // kernel is kept, it must win again; elsewhere it saves a kernel, and need only not lose.
  [[nodiscard]] bool confirms(double nominee_milliseconds, double automatic_milliseconds,
                              const KernelNames& kept) const {
    if (!automatic) return true;
    return kept.contains(automatic->plan.kernel->name)
               ? beats(nominee_milliseconds, automatic_milliseconds)
               : !beats(automatic_milliseconds, nominee_milliseconds);
  }
};

}  // namespace tilewright::profiler
