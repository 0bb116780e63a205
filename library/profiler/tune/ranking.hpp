// What a search found for one problem, and which differences in it are more than noise.
#pragma once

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
  [[nodiscard]] RowTimes row_times() const;

  // The fastest plan of these kernels, one of which must be ranked. A tie goes to the automatic.
  [[nodiscard]] Plan nominee(const KernelNames& kept) const;

  // Whether the nominee stands after a second timing beside the automatic plan. Where that plan's
  // kernel is kept, it must win again; elsewhere it saves a kernel, and need only not lose.
  [[nodiscard]] bool confirms(double nominee_milliseconds, double automatic_milliseconds,
                              const KernelNames& kept) const;
};

}  // namespace tilewright::profiler
