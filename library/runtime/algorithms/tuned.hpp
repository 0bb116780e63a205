// The choices that a tuning file compiled in.
#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "runtime/algorithms/tiled/plan.hpp"
#include "runtime/launch/device.hpp"

namespace tilewright {

// What sets a problem apart, beyond the types, layout and variants that its kernel has.
struct TunedProblem {
  int64_t m;
  int64_t n;
  int64_t k;
  int64_t batches = 1;
  bool reads_c = false;
  bool unaligned_a = false;
  bool unaligned_b = false;
  bool unaligned_d = false;
  bool transposed_a = false;  // These two count only for a kernel that serves any layout.
  bool transposed_b = false;
  tw_arithmetic arithmetic = TW_ARITHMETIC_DEFAULT;  // What the call allowed.
  bool pointers = false;
  int groups = 0;
  bool has_epilogue = false;  // A fused kernel also serves products without one.

  bool operator==(const TunedProblem&) const = default;
};

struct TunedChoice {
  TunedProblem problem;
  const KernelEntry* entry;
  Split split;
  tw_raster raster;
  int band_width;
  Blocking blocking{};
};

struct Tuning {
  std::string_view gpu;
  int sm_count;
  std::span<const TunedChoice> choices;  // In order of m, then of n, then of k.
};

// Nothing unless the call is the one that was measured, and select() is sure to accept the plan.
std::optional<TiledPlan> look_up(const Tuning& tuning, const Problem& problem,
                                 const Device& device);

// The same, in this build's tuning. Defined by the generator, or else by untuned.cpp.
std::optional<TiledPlan> tuned_plan(const Problem& problem, const Device& device);

}  // namespace tilewright
