// The smooth activations over the whole range of f32 and f64, against formulas in long double.

#include <bit>
#include <cfloat>
#include <cmath>
#include <map>
#include <numbers>
#include <ranges>
#include <tuple>

#include "device/support/every_operand.hpp"
#include "testbed/device_test.hpp"
#include "testbed/testbed.hpp"
#include "testbed/variants.hpp"
#include "tilewright/util/fill.hpp"

namespace tilewright::test {
namespace {

long double true_value(tw_activation activation, long double x) {
  if (std::isinf(x)) return x < 0 ? 0 : x;
  if (activation == TW_SILU) return x / (1 + std::exp(-x));
  if (activation == TW_GELU) return x / 2 * (1 + std::erf(x / std::sqrt(2.0L)));
  const long double root = std::sqrt(2 / std::numbers::pi_v<long double>);
  return x / 2 * (1 + std::tanh(root * (x + 0.044715L * x * x * x)));
}

// As a share of the operand.
double allowed_error(tw_activation activation, tw_type d_type) {
  return activation == TW_GELU_TANH && tw_type_bits(d_type) <= 16 ? 0x1p-17 : 0x1p-20;
}

// Operands, and their true results.
struct Sweep {
  tw_activation activation;
  std::vector<float> operands = {INFINITY, -INFINITY, NAN, FLT_MAX, -FLT_MAX, 0, -0.0F};
  std::vector<double> values;

  // `count` numbers of every size, and as many from where the function bends.
  Sweep(tw_activation swept, uint32_t count) : activation(swept) {
    for (uint32_t i = 0; i < count; ++i) {
      operands.push_back(std::bit_cast<float>(i * (UINT32_MAX / count)));
      operands.push_back(static_cast<float>(24.0 * i / (count - 1) - 12));
    }
    for (const float x : operands) values.push_back(static_cast<double>(true_value(activation, x)));
  }

  // The results have been rounded to `type`.
  [[nodiscard]] testing::AssertionResult admits(const std::vector<double>& results,
                                                const tw_kernel& kernel, tw_type type) const {
    for (size_t i = 0; i < operands.size(); ++i) {
      const double size = std::isinf(operands[i]) ? 0 : std::abs(operands[i]);
      const double error = allowed_error(activation, kernel.d_type) * size + FLT_TRUE_MIN;
      const double low = util::rounded(type, values[i] - error);
      const double high = util::rounded(type, values[i] + error);
      const double got = results.at(i);
      if (std::isnan(low) ? std::isnan(got) : low <= got && got <= high) continue;
      return testing::AssertionFailure() << tw_activation_name(activation) << " of " << operands[i]
                                         << " is " << got << ", not " << low << " to " << high;
    }
    return testing::AssertionSuccess();
  }
};

// One for each family and type of result. Those of 8 bits would show little.
std::vector<const tw_kernel*> fused_kernels() {
  const auto wanted = [](const tw_kernel& k) { return is_fused(k) && tw_type_bits(k.d_type) > 8; };
  std::map<std::tuple<tw_algorithm, tw_math, tw_type>, const tw_kernel*> kinds;
  for (const tw_kernel* k : runnable_kernels("fused kernel", wanted))
    kinds[{k->algorithm, k->math, k->d_type}] = k;
  const auto values = std::views::values(kinds);
  return {values.begin(), values.end()};
}

// The sums are 0, so the bias is what the activation is given.
Gemm prepare(Testbed& testbed, const tw_kernel* kernel, const Sweep& sweep, int64_t k) {
  const Gemm args = testbed.prepare(
      kernel, {.m = std::ssize(sweep.operands),
               .k = k,
               .steps = {.bias = {Span::kFeatures}, .activation = sweep.activation}});
  util::fill(testbed.operands().b, util::Distribution::constant(0));
  util::device_memory::copy_to_device(static_cast<float*>(const_cast<void*>(args.bias.data)),
                                      sweep.operands.data(), sweep.operands.size());
  return args;
}

DEVICE_TEST(Activations, L1_keep_their_bound_over_all_of_f32) {
  const std::vector<const tw_kernel*> fused = fused_kernels();
  Testbed testbed;
  for (const tw_activation activation : {TW_GELU, TW_GELU_TANH, TW_SILU}) {
    const Sweep sweep(activation, 65'521);
    for (const tw_kernel* kernel : fused) {
      for (const int64_t k : {0, 16}) {
        prepare(testbed, kernel, sweep, k).run(testbed.plan());
        EXPECT_TRUE(
            sweep.admits(util::download(testbed.operands().d).values, *kernel, kernel->d_type))
            << kernel->name << " with k " << k;
      }
    }
  }
}

// Whatever D's type is, the amax of a single element shows all the bits of its f32.
DEVICE_TEST(Activations, L1_keep_their_bound_before_rounding) {
  const std::vector<const tw_kernel*> fused = fused_kernels();
  Testbed testbed;
  for (const tw_activation activation : {TW_GELU, TW_GELU_TANH, TW_SILU}) {
    const Sweep sweep(activation, 503);
    const util::DeviceMatrix magnitudes({TW_F32, std::ssize(sweep.operands), 1});
    for (const tw_kernel* kernel : fused) {
      Gemm args = prepare(testbed, kernel, sweep, 16);
      util::fill(magnitudes, util::Distribution::constant(0));
      const auto* operands = static_cast<const float*>(args.bias.data);
      args.m = 1;
      for (size_t i = 0; i < sweep.operands.size(); ++i) {
        args.bias.data = operands + i;
        args.amax = static_cast<float*>(magnitudes.data) + i;
        args.run(testbed.plan());
      }
      std::vector<double> results = util::download(magnitudes).values;
      for (size_t i = 0; i < results.size(); ++i) results[i] *= sweep.operands[i] < 0 ? -1 : 1;
      EXPECT_TRUE(sweep.admits(results, *kernel, TW_F32)) << kernel->name;
    }
  }
}

// With k 0, the bias is what the activation is given.
DEVICE_TEST(Activations, L1_keep_their_bound_over_all_of_f64) {
  constexpr uint64_t kCount = 65'521;
  std::vector<double> operands = {INFINITY, -INFINITY, NAN, DBL_MAX, -DBL_MAX, 0, DBL_TRUE_MIN};
  for (uint64_t i = 0; i < kCount; ++i) {
    operands.push_back(std::bit_cast<double>(i * (UINT64_MAX / kCount)));
    operands.push_back(80.0 * static_cast<double>(i) / (kCount - 1) - 40);
  }
  const util::DeviceMatrix bias({TW_F64, std::ssize(operands), 1});
  const util::DeviceMatrix d({TW_F64, std::ssize(operands), 1});
  util::upload(bias, {std::ssize(operands), 1, 1, operands});
  const double* none = nullptr;
  Gemm args(std::ssize(operands), 1, 0, none, none, static_cast<double*>(d.data));
  args.bias = values(static_cast<const double*>(bias.data), TW_PER_ROW);
  for (const tw_activation activation : {TW_GELU, TW_GELU_TANH, TW_SILU}) {
    args.activation = activation;
    args.run();
    const std::vector<double> results = util::download(d).values;
    for (size_t i = 0; i < operands.size(); ++i) {
      const long double x = operands[i];
      const long double value = true_value(activation, x);
      const long double error = std::isinf(x) ? 0 : 0x1p-50 * std::abs(x) + DBL_TRUE_MIN;
      const double got = results.at(i);
      ASSERT_TRUE(std::isnan(x) ? std::isnan(got) : value - error <= got && got <= value + error)
          << tw_activation_name(activation) << " of " << x << " is off by " << got - value;
    }
  }
}

// The GPU's special functions are not smooth, so a sample might miss their worst.
DEVICE_TEST(Activations, L1_keep_their_bound_for_every_operand) {
  for (const tw_activation activation : {TW_GELU, TW_GELU_TANH, TW_SILU}) {
    for (const tw_type d_type : {TW_F32, TW_BF16}) {
      EXPECT_LE(worst_error_of(activation, d_type), allowed_error(activation, d_type))
          << tw_activation_name(activation) << " for " << tw_type_name(d_type);
    }
  }
}

}  // namespace
}  // namespace tilewright::test
