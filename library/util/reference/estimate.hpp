// Interval arithmetic that follows a kernel's f32 steps, on the host and on the device alike.
#pragma once

#include <cuda_runtime_api.h>

#include <cfloat>
#include <cmath>
#include <cstdint>
#include <numbers>

// One copy of the code serves every step, which keeps the utilities quick to compile.
#ifdef __CUDA_ARCH__
#define TILEWRIGHT_OUT_OF_LINE __device__ __noinline__ inline
#else
#define TILEWRIGHT_OUT_OF_LINE __host__ __device__ inline
#endif

namespace tilewright::util {

// A true value, and all that a kernel may hold in its place.
struct Estimate {
  double value;
  float low, high;  // Both are NaN if it can be nothing else.
  bool may_be_nan;
};

// Those before kNeg have two operands. A condition is 1 or 0.
enum class Operation : uint8_t {
  kAdd,
  kSub,
  kMul,
  kDiv,
  kMin,
  kMax,
  kLt,
  kLe,
  kGt,
  kGe,
  kEq,
  kNe,
  kNeg,
  kAbs,
  kRelu,
  kExp,  // From here on, within kFunctionError of the result.
  kLog,
  kSqrt,
  kTanh,
  kErf,
  kSigmoid,
  kSilu,  // From here on, within kFunctionError of the operand.
  kGelu,
  kGeluTanh
};

constexpr double kFunctionError = 0x1p-20;
constexpr double kShortGeluError = 0x1p-17;      // Of TW_GELU_TANH, where D has at most 16 bits.
constexpr double kF64ActivationError = 0x1p-50;  // Of the operand.
constexpr double kQuotientError = 0x1p-22;       // 2 ulp.

// Rounding outwards covers a step that is rounded, and one that is fused with the next.
__host__ __device__ inline Estimate between(double value, double low, double high,
                                            bool may_be_nan) {
  const auto below = static_cast<float>(low);
  const auto above = static_cast<float>(high);
  return {value, below > low ? nextafterf(below, -INFINITY) : below,
          above < high ? nextafterf(above, INFINITY) : above, may_be_nan};
}

// Of a number that f32 holds.
__host__ __device__ inline Estimate exactly(double value) {
  return {value, static_cast<float>(value), static_cast<float>(value), std::isnan(value)};
}

__host__ __device__ inline Estimate within(double doubt, double value) {
  if (!std::isfinite(value)) return exactly(value);
  return between(value, value - doubt, value + doubt, false);
}

// The GELUs are in forms that do not cancel for negative x.
TILEWRIGHT_OUT_OF_LINE double true_result(Operation operation, double x, double y) {
  if (operation >= Operation::kSilu && x == -INFINITY) return 0;
  switch (operation) {
    case Operation::kAdd: return x + y;
    case Operation::kSub: return x - y;
    case Operation::kMul: return x * y;
    case Operation::kDiv: return x / y;
    case Operation::kMin: return x < y || std::isnan(x) ? x : y;
    case Operation::kMax: return x > y || std::isnan(x) ? x : y;
    case Operation::kLt: return x < y ? 1 : 0;
    case Operation::kLe: return x <= y ? 1 : 0;
    case Operation::kGt: return x > y ? 1 : 0;
    case Operation::kGe: return x >= y ? 1 : 0;
    case Operation::kEq: return x == y ? 1 : 0;
    case Operation::kNe: return x != y ? 1 : 0;
    case Operation::kNeg: return -x;
    case Operation::kAbs: return fabs(x);
    case Operation::kRelu: return x < 0 ? 0 : x;
    case Operation::kExp: return exp(x);
    case Operation::kLog: return log(x);
    case Operation::kSqrt: return sqrt(x);
    case Operation::kTanh: return tanh(x);
    case Operation::kErf: return erf(x);
    case Operation::kSigmoid: return 1 / (1 + exp(-x));
    case Operation::kSilu: return x / (1 + exp(-x));
    case Operation::kGelu: return x / 2 * erfc(-x / std::numbers::sqrt2);
    case Operation::kGeluTanh: break;
  }
  constexpr double kRootOfTwoOverPi = std::numbers::sqrt2 * std::numbers::inv_sqrtpi;
  return x / (1 + exp(-2 * kRootOfTwoOverPi * (x + 0.044715 * x * x * x)));
}

// A function of one operand is monotonic on either side of this.
constexpr double turning_point(Operation operation) {
  if (operation == Operation::kSilu) return -1.278464542761074;
  if (operation == Operation::kGelu) return -0.751791524693564;
  return operation == Operation::kGeluTanh ? -0.752461422071016 : 0;
}

// The least and the greatest of some results.
struct Hull {
  double low = NAN;
  double high = NAN;
  bool has_nan = false;

  __host__ __device__ void include(double result) {
    low = fmin(low, result);
    high = fmax(high, result);
    has_nan = has_nan || std::isnan(result);
  }
};

// Extremes lie at the ends of the operands' intervals, or at one special place within them.
__host__ __device__ inline Hull true_results(Operation operation, const Estimate& x,
                                             const Estimate& y) {
  Hull hull;
  const auto include = [&](double left, double right) {
    hull.include(true_result(operation, left, right));
  };
  include(x.low, y.low);
  if (x.low < x.high) include(x.high, y.low);
  if (y.low < y.high) {
    include(x.low, y.high);
    include(x.high, y.high);
  }
  if (x.may_be_nan || y.may_be_nan) include(NAN, NAN);
  const double turn = turning_point(operation);
  const bool tests_equality = operation == Operation::kEq || operation == Operation::kNe;
  if (operation >= Operation::kNeg ? x.low < turn && turn <= x.high
                                   : tests_equality && x.low <= y.high && y.low <= x.high) {
    include(turn, turn);
  }
  const bool may_divide_by_zero =
      operation == Operation::kDiv && y.low <= 0 && y.high >= 0 && !std::isnan(x.low);
  if (may_divide_by_zero || (hull.low == -INFINITY && hull.high == INFINITY)) {
    return {-INFINITY, INFINITY, true};
  }
  return hull;
}

// An operation of one operand takes no notice of `y`.
TILEWRIGHT_OUT_OF_LINE Estimate apply(Operation operation, Estimate x, Estimate y = {},
                                      double activation_error = kFunctionError) {
  auto [low, high, has_nan] = true_results(operation, x, y);
  if (operation >= Operation::kSilu) {
    const double size = x.high == -INFINITY ? 0 : fminf(fmaxf(-x.low, x.high), FLT_MAX);
    low -= activation_error * size;
    high += activation_error * size;
  } else if (operation >= Operation::kExp || operation == Operation::kDiv) {
    const double error = operation == Operation::kDiv ? kQuotientError : kFunctionError;
    // Subnormal results have no relative precision.
    low = low * (1 - copysign(error, low)) - FLT_MIN;
    high = high * (1 + copysign(error, high)) + FLT_MIN;
  }
  return between(true_result(operation, x.value, y.value), low, high, has_nan);
}

__host__ __device__ inline Estimate clamped(const Estimate& x, const Estimate& low,
                                            const Estimate& high) {
  return apply(Operation::kMin, apply(Operation::kMax, x, low), high);
}

__host__ __device__ inline Estimate selected(const Estimate& condition, const Estimate& then,
                                             const Estimate& otherwise) {
  const Estimate one = condition.high != 0 ? then : otherwise;
  const Estimate other = condition.low != 0 ? then : otherwise;
  return {condition.value != 0 ? then.value : otherwise.value, fminf(one.low, other.low),
          fmaxf(one.high, other.high), one.may_be_nan || other.may_be_nan};
}

}  // namespace tilewright::util
