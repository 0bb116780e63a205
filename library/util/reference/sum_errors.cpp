#include <cmath>

#include "tilewright/util/reference.hpp"

namespace tilewright::util {
namespace {

// Tensor cores keep 13 bits of fraction of the terms of an fp8 sum.
constexpr double kFp8Roundoff = 0x1p-13;

// With terms of mean zero, partial sums grow as sqrt(k), and so does the effect of k roundings. The
// error is then a multiple of `u sum|a||b|` that does not depend on k: about 0.3, and above this
// with a chance of 10^-16. The 4 sqrt(k) that longer sums are allowed would accept any short one.
constexpr double kShortSumGrowth = 16;

double error_of_inputs(const tw_gemm_args& args) {
  // A kernel may break a tie the other way, which moves either input by two roundoffs.
  if (args.a.type == TW_TF32) return 4 * precision_of(TW_TF32).roundoff;
  // Each low part is rounded, and their product is dropped.
  return args.arithmetic == TW_ARITHMETIC_TF32X3 ? 0x1p-20 : 0;
}

// Of the type that adds last.
double last_roundoff(const tw_gemm_args& args) {
  return precision_of(part_of(accumulator_of(args)) == TW_F64 ? TW_F64 : TW_F32).roundoff;
}

}  // namespace

SumErrors errors_of_sums(const tw_gemm_args& args) {
  if (is_integer(args.a.type)) return {};
  const Precision own = precision_of(part_of(accumulator_of(args)));
  const double last = last_roundoff(args);
  const double shortest =
      is_fp8(args.a.type) ? std::fmax(kFp8Roundoff, own.roundoff) : own.roundoff;
  const auto k = static_cast<double>(args.k);
  const double inputs = error_of_inputs(args);
  const double of_short_sums = shortest > last ? kShortSumGrowth * shortest : 0;
  return {shortest, inputs, (4 * std::sqrt(k) + 4) * last + inputs + of_short_sums, k * own.tiny};
}

double worst_relative_error(const tw_gemm_args& args) {
  constexpr double kOtherRoundings = 16;  // Alpha, beta, and the three products of a short tf32x3.
  constexpr double kPromotionInterval = 128;
  if (is_integer(args.a.type)) return 0;
  const SumErrors errors = errors_of_sums(args);
  const double last = last_roundoff(args);
  const auto k = static_cast<double>(args.k);
  // A truncation errs by two roundoffs. A term may meet two: tensor cores truncate it to align it
  // with the largest term, and then truncate the sum.
  double growth = (k + kOtherRoundings) * std::log1p(4 * last) + std::log1p(errors.inputs);
  if (errors.roundoff > last) {
    const bool is_promoted = is_fp8(args.a.type) && args.arithmetic != TW_ARITHMETIC_FASTACC;
    growth +=
        (is_promoted ? std::fmin(k, kPromotionInterval) : k) * std::log1p(2 * errors.roundoff);
  }
  // Finite, so that a sum of zeros still has a bound of zero.
  return std::expm1(std::fmin(growth, 100));
}

}  // namespace tilewright::util
