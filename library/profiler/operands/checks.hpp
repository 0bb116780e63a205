// How results are checked. docs/profiler.md gives the bounds.
#pragma once

#include <optional>
#include <string>

#include "problem/problem.hpp"
#include "tilewright/util/compare.hpp"

namespace tilewright::profiler {

enum class Save { kNever, kIncorrect, kAlways };

// An approximate one may take the hardware's tanh, or round the sum to 16 bits before the bias.
enum class EpilogueAccuracy { kExact, kApproximate };

struct Checks {
  bool enabled = true;
  bool against_device = true;
  bool against_host = false;
  bool against_cublas = false;
  std::optional<double> epsilon = std::nullopt;
  std::optional<double> nonzero_floor = std::nullopt;
  Save save = Save::kNever;
  bool measures_errors = false;

  // Turns the host's reference off if it would take many minutes, and returns a note that says so.
  // Throws TW_UNSUPPORTED if that leaves no reference.
  [[nodiscard]] std::string drop_slow_reference(const Problem& problem);

  // For two results that were each rounded. Without an epsilon, it allows the error of both.
  [[nodiscard]] util::Closeness closeness(
      const Problem& problem, EpilogueAccuracy epilogue = EpilogueAccuracy::kExact) const;

  // Whether rounding may cost so much that closeness() would accept a grossly wrong result.
  [[nodiscard]] bool proves_little(const Problem& problem) const;
};

// Whether the terms of a sum tend to one sign, so that its error can grow as k and not as sqrt(k).
bool has_biased_terms(const Fill& fill);

}  // namespace tilewright::profiler
