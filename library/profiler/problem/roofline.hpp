// The most that a GPU can do, by its clocks and the widths of its units.
#pragma once

#include <optional>

#include "problem/problem.hpp"

namespace tilewright::profiler {

struct Roofline {
  int architecture = 0;  // Such as 90.
  int sm_count = 0;
  double clock_ghz = 0;  // The highest, which a GPU under load may not hold.
  double peak_gb_per_s = 0;

  // In real operations, for dense products of this input type. Nothing if the architecture is
  // unknown, or has no instruction for the type.
  [[nodiscard]] std::optional<double> peak_gflops(
      tw_type type, tw_arithmetic arithmetic = TW_ARITHMETIC_DEFAULT) const;

  // The longer of the times that arithmetic and memory need.
  [[nodiscard]] std::optional<double> least_milliseconds(const Problem& problem) const;
  [[nodiscard]] double memory_milliseconds(const Problem& problem) const {
    return problem.bytes() / peak_gb_per_s / 1e6;
  }
};

}  // namespace tilewright::profiler
