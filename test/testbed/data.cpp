#include "testbed/data.hpp"

#include <algorithm>
#include <cmath>
#include <optional>

namespace tilewright::test {
namespace {

using util::Distribution;

constexpr Distribution kSmall = Distribution::integers(-3, 3);
constexpr double kSmallVariance = 4;

// A whole number times this rounds back to itself in tf32, but not if it is truncated.
constexpr double kJustBelowOne = 1 - 0x1p-13;

// The step of scales and terms, where they are exact. Even bf16 holds its multiples.
constexpr double kStepOfValues = 0.125;

// Whole numbers whose sums stay, by eight deviations, among those that the accumulator holds.
Distribution exact_terms(const tw_gemm_args& args) {
  const bool promoted = util::is_fp8(args.a.type) && args.arithmetic != TW_ARITHMETIC_FASTACC;
  const double largest = promoted ? 0x1p24 : 1 / util::errors_of_sums(args).roundoff;
  const double variance = largest / (8 * std::sqrt(static_cast<double>(args.k) + 1));
  if (variance >= kSmallVariance) return kSmall;
  const double reach =
      0.5 / (1 - std::min(variance, 0.5));  // That share is 1 or -1, and the rest 0.
  return Distribution::uniform(-reach, reach).rounded_to(1);
}

Distribution of_input(const tw_gemm_args& args, tw_type type, Data data) {
  if (util::is_integer(type)) return Distribution::all_of(type);
  if (data == Data::kReals) return Distribution::uniform(-1, 1);
  if (type != TW_TF32) return exact_terms(args);
  return (data == Data::kWide ? Distribution::integers(-2047, 2047) : kSmall)
      .rounded_to(kJustBelowOne);
}

double typical_sum(const tw_gemm_args& args, Data data) {
  const auto k = static_cast<double>(args.k);
  if (!util::is_integer(args.a.type)) {
    const double width = of_input(args, args.a.type, data).scale;
    return std::max(1.0, std::sqrt(k) * width * width / 12);
  }
  const util::Range a = util::range_of(args.a.type);
  const util::Range b = util::range_of(args.b.type);
  const double mean = (a.least + a.most) * (b.least + b.most) / 4;
  const double deviation = (a.most - a.least) * (b.most - b.least) / 12;
  return std::max(1.0, k * mean + std::sqrt(k) * deviation);
}

// The power of two at which alpha should put a typical sum, if it matters.
std::optional<int> wanted_exponent(const tw_gemm_args& args, const Case& product) {
  const tw_type output = args.d.type;
  const bool has_epilogue = product.steps.any() || product.gate || product.inputs;
  if (product.data == Data::kOnes || output == TW_S32) return std::nullopt;
  if (util::is_integer(output) && !has_epilogue) return 5;
  if (has_epilogue || util::is_fp8(output) || util::is_integer(args.a.type)) return 0;
  return std::nullopt;
}

Distribution of_values(Data data, double least, double most, double factor) {
  return Distribution::uniform(factor * least, factor * most)
      .rounded_to(data == Data::kReals ? 0 : factor * kStepOfValues);
}

}  // namespace

void set_scalars(tw_gemm_args& args, const Case& product) {
  const tw_type output = args.d.type;
  const auto scalar = [&](double real, double imag) {
    if (output == TW_S32) return tw_real(std::copysign(std::ceil(std::abs(real)), real));
    return tw_complex(real, util::is_complex(output) ? imag : 0);
  };
  args.alpha = scalar(product.alpha, product.alpha_imag);
  args.beta = scalar(product.beta, product.beta_imag);
  if (const std::optional<int> exponent = wanted_exponent(args, product)) {
    args.alpha.real =
        std::ldexp(args.alpha.real, *exponent - std::ilogb(typical_sum(args, product.data)));
  }
}

Distribution scales_for(Data data, double factor) {
  return of_values(data, 1 + kStepOfValues, 2.5, factor);
}

Distribution terms_for(Data data, double factor) { return of_values(data, -4, 4, factor); }

Distributions distributions_of(const tw_gemm_args& args, Data data) {
  if (data == Data::kOnes) {
    const bool by_xor = args.a.type == TW_B1 && args.arithmetic != TW_ARITHMETIC_AND;
    return {Distribution::constant(1), Distribution::constant(by_xor ? 0 : 1),
            Distribution::constant(3)};
  }
  const Distribution of_floats = data == Data::kReals ? Distribution::uniform(-1, 1) : kSmall;
  return {of_input(args, args.a.type, data), of_input(args, args.b.type, data),
          util::is_integer(args.d.type) ? Distribution::all_of(args.d.type) : of_floats};
}

util::Tolerance tolerance_of(const tw_gemm_args& args, Data data) {
  const bool rounds = data == Data::kReals && !util::is_integer(args.a.type);
  return rounds ? util::Tolerance::kBounded : util::Tolerance::kExact;
}

}  // namespace tilewright::test
