#include "operands/checks.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cfloat>
#include <cmath>

#include "operands/distributions.hpp"
#include "problem/call.hpp"
#include "tilewright/util/reference.hpp"

namespace tilewright::profiler {
namespace {

using DistributionKind = util::Distribution::Kind;

constexpr double kMostHostFlops = 0x1p33;

// The relative error of a sum of terms of one sign. Tensor cores truncate, which costs up to two
// roundoffs a term.
double drift_of(const Problem& problem, const util::SumErrors& of_sums) {
  constexpr double kPromotionInterval = 128;  // After this much of k, fp8 sums are promoted to f32.
  const auto k = static_cast<double>(problem.k);
  const bool is_promoted =
      util::is_fp8(problem.a_type) && problem.arithmetic != TW_ARITHMETIC_FASTACC;
  const double terms = is_promoted ? std::min(k, kPromotionInterval) : k;
  const double in_f32 = is_promoted ? k * util::precision_of(TW_F32).roundoff : 0;
  return 2 * (terms + 4) * of_sums.roundoff + in_f32 + of_sums.inputs;
}

// The relative error of an epilogue's own steps.
double error_of_steps(const Problem& problem) {
  return problem.d_type == TW_F64 ? 0x1p-49 : 0x1p-20;
}

// What an error in the sums may have become in D. A formula's slope is not known, and counts as 1.
double through_epilogue(const Problem& problem, double error, EpilogueAccuracy epilogue) {
  constexpr double kLargest = 6;      // Of normal numbers, in deviations.
  constexpr double kMostScale = 1.5;  // As a share of the mean.
  constexpr double kSteepestActivation = 1.2;
  const EpilogueArguments& epilogue_args = problem.epilogue_args;
  const double largest = kLargest * (typical_sum(problem) + 1);
  error *= mean_scale(problem) * kMostScale * kMostScale;
  error += error_of_steps(problem) * largest;
  if (epilogue == EpilogueAccuracy::kApproximate) {
    error += 0x1p-11 * largest + util::precision_of(TW_BF16).roundoff * kLargest;
  }
  error *= kSteepestActivation * (epilogue_args.gate ? 2 * largest : 1);
  for (const harness::Tensor& tensor : harness::tensors_of(PlanningCall(problem))) {
    if (tensor.use == harness::Use::kResultScale) error *= kMostScale;
  }
  return error + (util::is_integer(problem.d_type) ? 1 : 0);
}

}  // namespace

bool has_biased_terms(const Fill& fill) {
  return fill.distribution.kind == DistributionKind::kSequential ||
         moments_of(fill.distribution).mean != 0;
}

std::string Checks::drop_slow_reference(const Problem& problem) {
  if (!enabled || !against_host || problem.flops() <= kMostHostFlops) return "";
  const std::string cause = fmt::format("takes at most {:.1f} GFLOP, and this is {:.1f}",
                                        kMostHostFlops / 1e9, problem.flops() / 1e9);
  if (!against_device && !against_cublas) {
    throw Error(TW_UNSUPPORTED,
                "the host's reference " + cause + "; add device to --verification-providers");
  }
  against_host = false;
  return "the host's reference is left out: it " + cause;
}

bool Checks::proves_little(const Problem& problem) const {
  constexpr double kLoosestEpsilon = 0.25;
  return !epsilon && closeness(problem).epsilon > kLoosestEpsilon;
}

util::Closeness Checks::closeness(const Problem& problem, EpilogueAccuracy epilogue) const {
  // Data that overflow give NaN on both sides, which is no fault of the result.
  const double usual_floor = nonzero_floor.value_or(util::Closeness().nonzero_floor);
  // Integer sums become floats by the same f32 steps.
  const EpilogueArguments& given = problem.epilogue_args;
  const bool has_epilogue = given.has_standard_epilogue() || !given.formula.empty() ||
                            given.has("a_scale") ||
                            util::is_integer(problem.a_type) != util::is_integer(problem.d_type);
  if (epsilon || (util::is_integer(problem.a_type) && !has_epilogue)) {
    return {epsilon.value_or(0), usual_floor, /*nan_matches_nan=*/true};
  }

  const auto k = static_cast<double>(problem.k);
  const util::SumErrors of_sums = util::errors_of_sums(PlanningCall(problem));
  const double drift = has_biased_terms(problem.fill) ? drift_of(problem, of_sums) : 0;
  const util::Precision output = util::precision_of(problem.d_type);
  const double relative =
      std::max(output.roundoff, has_epilogue ? error_of_steps(problem) : 0) + drift;

  // Tolerance::kBounded for either result, with typical magnitudes in place of the true ones.
  const auto [mean, deviation] = moments_of(distribution_for(problem.a_type, problem));
  const double element = std::hypot(mean, deviation) * (util::is_complex(problem.a_type) ? 2 : 1);
  const double terms =
      std::abs(problem.alpha) * k * element * element + std::abs(problem.beta) * element;
  const double in_sums =
      2 * (of_sums.relative * terms + std::abs(problem.alpha) * of_sums.absolute);
  const double absolute =
      (has_epilogue ? through_epilogue(problem, in_sums, epilogue) : in_sums) + output.tiny;
  // Only the larger of the two parts counts, so each is doubled to cover their sum.
  const double floor = std::min(absolute / relative, DBL_MAX);  // The product may overflow.
  return {2 * relative, nonzero_floor.value_or(floor), /*nan_matches_nan=*/true};
}

}  // namespace tilewright::profiler
