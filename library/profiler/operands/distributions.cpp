#include "operands/distributions.hpp"

#include <algorithm>
#include <cmath>

namespace tilewright::profiler {
namespace {

using util::Distribution;

double root_mean_square(const Distribution& distribution) {
  const auto [mean, deviation] = moments_of(distribution);
  return std::hypot(mean, deviation);
}

// Of the sums before any scale.
double spread_of_sums(const Problem& problem) {
  return std::sqrt(static_cast<double>(problem.k)) *
         root_mean_square(distribution_for(problem.a_type, problem)) *
         root_mean_square(distribution_for(problem.b_type, problem));
}

// Two such scales bring the sums near 1, where activations bend. An integer D needs larger ones.
double size_of_a_scale(const Problem& problem) {
  const double spread = spread_of_sums(problem);
  return spread > 0 && !util::is_integer(problem.d_type) ? 1 / std::sqrt(spread) : 1;
}

}  // namespace

Moments moments_of(const Distribution& distribution) {
  const auto [kind, shift, scale, step] = distribution;
  switch (kind) {
    case Distribution::Kind::kNormal: return {shift, scale};
    case Distribution::Kind::kUniform: return {shift + scale / 2, scale / std::sqrt(12)};
    case Distribution::Kind::kIntegers: return {shift + (scale - 1) / 2, scale / std::sqrt(12)};
    default: return {shift, 0};
  }
}

Distribution distribution_for(tw_type operand, const Problem& problem) {
  const Distribution& asked = problem.fill.distribution;
  if (asked != Fill().distribution) return asked;
  const EpilogueArguments& epilogue_args = problem.epilogue_args;
  const bool is_scaled = epilogue_args.has("a_scale") || epilogue_args.has("b_scale");
  const bool compounds = !is_scaled && (epilogue_args.gate || !epilogue_args.formula.empty());
  // The product of two large sums would overflow f16. A power of two leaves the fractions alone.
  if (!util::is_integer(operand)) return compounds ? Distribution::normal(0, 0.25) : asked;
  if (operand == TW_S32) return Distribution::integers(INT16_MIN, INT16_MAX);
  const bool has_range = problem.d_type == TW_F16 ? is_scaled : tw_type_bits(problem.d_type) > 8;
  if (has_range) return Distribution::all_of(operand);

  // Results that saturate would show little but their signs, so most sums must fit in 8 bits.
  if (util::range_of(operand).least < 0) return Distribution::integers(-1, 1);
  constexpr double kMeanSum = 64;
  const double mean_term = kMeanSum / static_cast<double>(problem.k);
  const bool by_xor = operand == TW_B1 && problem.arithmetic != TW_ARITHMETIC_AND;
  const double ones = std::min(by_xor ? mean_term / 2 : std::sqrt(mean_term), 0.5);
  return Distribution::uniform(0, 0.5 / (1 - ones)).rounded_to(1);
}

// Scales and inputs are positive, so that a formula may divide by them or take their roots.
Distribution distribution_for(const harness::Tensor& tensor, const Problem& problem) {
  if (tensor.is_matrix()) return distribution_for(tensor.layout.type, problem);
  if (tensor.use == harness::Use::kBias) return Distribution::normal();
  const double size = tensor.use == harness::Use::kOperandScale ? size_of_a_scale(problem) : 1;
  return Distribution::uniform(0.5 * size, 1.5 * size);
}

double mean_scale(const Problem& problem) {
  const double size = size_of_a_scale(problem);
  return (problem.epilogue_args.has("a_scale") ? size : 1) *
         (problem.epilogue_args.has("b_scale") ? size : 1);
}

double typical_sum(const Problem& problem) {
  return std::abs(problem.alpha) * spread_of_sums(problem) * mean_scale(problem);
}

}  // namespace tilewright::profiler
