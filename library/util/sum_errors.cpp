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

}  // namespace

SumErrors errors_of_sums(const tw_gemm_args& args) {
  if (is_integer(args.a.type)) return {};
  const tw_type accumulator = part_of(accumulator_of(args));
  const Precision own = precision_of(accumulator);
  const double last = precision_of(accumulator == TW_F64 ? TW_F64 : TW_F32).roundoff;
  const double shortest =
      is_fp8(args.a.type) ? std::fmax(kFp8Roundoff, own.roundoff) : own.roundoff;
  const auto k = static_cast<double>(args.k);
  const double inputs = error_of_inputs(args);
  const double of_short_sums = shortest > last ? kShortSumGrowth * shortest : 0;
  return {shortest, inputs, (4 * std::sqrt(k) + 4) * last + inputs + of_short_sums, k * own.tiny};
}

}  // namespace tilewright::util
