// What the operands hold.
#pragma once

#include <cstdint>

#include "tilewright/util/fill.hpp"

namespace tilewright::profiler {

struct Fill {
  // Integers take this default to mean values that suit their types: see distribution_for().
  util::Distribution distribution = util::Distribution::normal();
  uint64_t seed = 0;

  bool operator==(const Fill&) const = default;
};

}  // namespace tilewright::profiler
