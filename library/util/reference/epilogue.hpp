// What becomes of an element's sum, as docs/epilogues.md says, on the host and on the device alike.
#pragma once

#include <cstdint>

#include "tilewright/util/compare.hpp"
#include "util/matrix/elements.hpp"
#include "util/reference/estimate.hpp"
#include "util/reference/formula.hpp"

namespace tilewright::util {

// A scale, a bias or a named input. A step is 0 along a side that it does not span.
struct Values {
  const void* data;
  tw_type type;  // TW_TYPE_DEFAULT if the call has none.
  float value;   // Stands in for null data.
  int64_t row_step, column_step, batch_step;

  [[nodiscard]] constexpr bool exist() const { return type != TW_TYPE_DEFAULT; }

  [[nodiscard]] constexpr int64_t index_of(const Place& at) const {
    return at.row * row_step + at.column * column_step + at.batch * batch_step;
  }
};

TILEWRIGHT_OUT_OF_LINE double value_of(Values values, Place at) {
  if (values.data == nullptr) return values.value;
  if (values.type == TW_F64) return static_cast<const double*>(values.data)[values.index_of(at)];
  if (values.type == TW_F32) return static_cast<const float*>(values.data)[values.index_of(at)];
  const Bits word = load_word(16, values.data, values.index_of(at));
  return values.type == TW_F16 ? decode(TW_F16, word, 0) : decode(TW_BF16, word, 0);
}

// The scales of A, or of B transposed: k runs along the columns.
struct BlockScales {
  static constexpr int kDepth = 128;

  Values values;
  int rows;  // That share one.

  [[nodiscard]] constexpr Place block_of(const Place& at) const {
    return {at.row / rows, at.column / kDepth, at.batch};
  }
};

// One of the products of a call: the only one, or that of the gate.
struct Branch {
  BlockScales a_blocks, b_blocks;
  Values scales[2];  // In the order in which they are applied.
  Values bias;
};

struct Epilogue {
  // If neither holds, an element is alpha * sum + beta * c, rounded.
  bool applies;         // Its steps are in f32: see finish_element().
  bool applies_in_f64;  // See finish_in_f64().
  int branch_count;
  Branch branches[2];  // The second is the gate's.
  float alpha, beta;
  tw_activation activation;
  double activation_error;
  float clamp_low, clamp_high;
  Values d_scale;
  Formula formula;
  Values inputs[Formula::kMostInputs];
};

// Visits every scale, bias and named input that is indexed by a place in D.
template <class Visit>
void for_each_values(Epilogue& epilogue, const Visit& visit) {
  for (Branch& branch : epilogue.branches) {
    for (Values& scale : branch.scales) visit(scale);
    visit(branch.bias);
  }
  visit(epilogue.d_scale);
  for (Values& input : epilogue.inputs) visit(input);
}

struct Scalars;

// The call with the gate's weights, scale and bias in place of the others.
tw_gemm_args gate_product(tw_gemm_args args);

Epilogue epilogue_of(const tw_gemm_args& args, const Scalars& scalars);

__host__ __device__ inline Estimate combined(Operation operation, const Estimate& x,
                                             const Values& values, const Place& at) {
  return values.exist() ? apply(operation, x, exactly(value_of(values, at))) : x;
}

__host__ __device__ inline Estimate before_activation(const Epilogue& epilogue,
                                                      const Branch& branch, const Estimate& sum,
                                                      double c, const Place& at) {
  Estimate x = apply(Operation::kMul, exactly(epilogue.alpha), sum);
  for (const Values& scale : branch.scales) x = combined(Operation::kMul, x, scale, at);
  if (epilogue.beta != 0) x = apply(Operation::kAdd, x, within(0, epilogue.beta * c));
  return combined(Operation::kAdd, x, branch.bias, at);
}

// Of an activation other than a clamp.
constexpr Operation operation_of(tw_activation activation) {
  if (activation == TW_RELU) return Operation::kRelu;
  if (activation == TW_SILU) return Operation::kSilu;
  return activation == TW_GELU ? Operation::kGelu : Operation::kGeluTanh;
}

__host__ __device__ inline Estimate activated(const Epilogue& epilogue, const Estimate& x) {
  const tw_activation activation = epilogue.activation;
  if (activation == TW_ACTIVATION_NONE) return x;
  if (activation == TW_CLAMP) {
    return clamped(x, exactly(epilogue.clamp_low), exactly(epilogue.clamp_high));
  }
  return apply(operation_of(activation), x, {}, epilogue.activation_error);
}

struct Finished {
  Estimate magnitude;  // Before `d_scale`.
  Estimate result;     // Before it is rounded to D's type.
};

// `sum_of(i)` gives the sum of branch number i. With groups, `at.batch` is the group.
template <class SumOf>
__host__ __device__ Finished finish_element(const Epilogue& epilogue, const SumOf& sum_of, double c,
                                            const Place& at) {
  Estimate x{};
  for (int i = epilogue.branch_count - 1; i >= 0; --i) {
    const Estimate own = before_activation(epilogue, epilogue.branches[i], sum_of(i), c, at);
    x = i == epilogue.branch_count - 1 ? activated(epilogue, own) : apply(Operation::kMul, x, own);
  }
  if (epilogue.formula.length != 0) {
    x = evaluate(epilogue.formula, x,
                 [&](int index) { return exactly(value_of(epilogue.inputs[index], at)); });
  }
  return {apply(Operation::kAbs, x), combined(Operation::kMul, x, epilogue.d_scale, at)};
}

struct InF64 {
  double value;
  double doubt;  // How far from it a kernel's result may be.
};

constexpr bool is_smooth(tw_activation activation) {
  return activation == TW_GELU || activation == TW_GELU_TANH || activation == TW_SILU;
}

// The bias and the activation of an f64 product. `product` is alpha * sum + beta * c, rounded. If
// it has no doubt, a kernel rounds its sum with the bias just as this does.
__host__ __device__ inline InF64 finish_in_f64(const Epilogue& epilogue, const InF64& product,
                                               const Place& at) {
  constexpr double kSteepestSlope = 1.13;  // That of the GELUs.
  const Values& bias = epilogue.branches[0].bias;
  const double x = bias.exist() ? product.value + value_of(bias, at) : product.value;
  // The product and that sum are each rounded here, and in the kernel.
  const double roundings = DBL_EPSILON * fabs(product.value) + DBL_EPSILON * fabs(x);
  const double doubt = product.doubt == 0 || !std::isfinite(x) ? 0 : product.doubt + roundings;
  const tw_activation activation = epilogue.activation;
  if (activation == TW_ACTIVATION_NONE) return {x, doubt};
  if (activation == TW_CLAMP) {
    const double raised = true_result(Operation::kMax, x, epilogue.clamp_low);
    return {true_result(Operation::kMin, raised, epilogue.clamp_high), doubt};
  }
  const double value = true_result(operation_of(activation), x, 0);
  if (!is_smooth(activation) || !std::isfinite(x)) return {value, doubt};
  // true_result() is in f64 too, and so may err as much as the kernel.
  return {value, kSteepestSlope * doubt + 2 * (kF64ActivationError * fabs(x) + DBL_TRUE_MIN)};
}

// An integer sum wraps, and is then rounded to f32.
__host__ __device__ inline Estimate of_integer_sum(double sum) {
  return exactly(static_cast<float>(static_cast<int32_t>(static_cast<int64_t>(sum))));
}

// An fp8 result saturates, even if its type has infinities.
__host__ __device__ inline double saturated(tw_type output, double result) {
  if (!is_fp8(output)) return result;
  const double most = range_of(output).most;
  return fabs(result) > most ? copysign(most, result) : result;
}

TILEWRIGHT_OUT_OF_LINE double as_stored(tw_type output, double result) {
  return round_to(output, saturated(output, result));
}

__host__ __device__ inline Comparison compare_result(double got, const Estimate& result,
                                                     tw_type output, const Place& at) {
  const double low = as_stored(output, result.low);
  const double high = as_stored(output, result.high);
  if (low <= got && got <= high) return {};
  if (result.may_be_nan && (is_integer(output) ? got == 0 : std::isnan(got))) return {};
  const double expected = low == high ? low : saturated(output, result.value);
  const double bound = low < high ? fabs((got < low ? low : high) - expected) : 0;
  const Mismatch wrong{at.batch, at.row, at.column, got, expected, bound, false};
  return {1, wrong, wrong, {}};
}

}  // namespace tilewright::util
