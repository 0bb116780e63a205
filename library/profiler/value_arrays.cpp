#include "value_arrays.hpp"

#include <span>

namespace tilewright::profiler {
namespace {

using Role = ValueArray::Role;

constexpr int64_t kBlockSide = 128;
constexpr int64_t kScalesInALoad = 4;  // cuBLASLt starts each line of block scales on 16 bytes.

int64_t parts_of(int64_t length, int64_t part) { return (length - 1) / part + 1; }

void lay_out_blocks(const Problem& problem, bool along_k, ValueArray& array) {
  const int64_t steps = parts_of(problem.k, kBlockSide);
  const bool of_weights = array.values.span == TW_PER_128X128;
  const int64_t lines = of_weights ? parts_of(problem.features(), kBlockSide) : problem.tokens();
  const auto padded = [](int64_t count) {
    return parts_of(count, kScalesInALoad) * kScalesInALoad;
  };
  if (of_weights || along_k) {
    array.layout = {TW_F32, lines, steps, TW_ROW_MAJOR, along_k ? steps : padded(steps)};
    array.values.ld = array.layout.ld;
  } else {
    array.layout = {TW_F32, lines, steps, TW_COLUMN_MAJOR, padded(lines)};
    array.values.ld = 1;
    array.values.k_stride = array.layout.ld;
  }
}

// Batches share single values, as cuBLASLt's do. Groups share all but what goes with the weights.
int64_t owners_of(const Problem& problem, Role role, tw_span span) {
  if (!problem.is_grouped()) return span == TW_PER_TENSOR ? 1 : problem.batches;
  const bool in_a = problem.weights() == TW_OPERAND_A;
  const bool of_weights = span == (in_a ? TW_PER_ROW : TW_PER_COLUMN) ||
                          role == (in_a ? Role::kScaleOfA : Role::kScaleOfB) ||
                          role == Role::kScaleOfGate;
  return of_weights ? problem.extras.groups.count : 1;
}

ValueArray array_of(const Problem& problem, Role role, const char* name, const Values& given) {
  const tw_span span = given.span;
  const bool is_f32 = span == TW_PER_TENSOR && role == Role::kInput;
  const tw_type usual = role < Role::kBias || is_f32 ? TW_F32 : problem.usual_bias_type();
  const tw_type type = given.type != TW_TYPE_DEFAULT ? given.type : usual;
  ValueArray array = {role, name, {nullptr, type, span, 0, 0, 0}, {type, 1, 1}};
  if (span == TW_PER_ROW) array.layout.rows = problem.m;
  if (span == TW_PER_COLUMN) array.layout.rows = problem.n;
  if (span == TW_PER_ELEMENT) {
    array.layout = {type, problem.m, problem.n, problem.order};
    array.values.ld = array.layout.line_length();
  }
  if (given.has_blocks()) lay_out_blocks(problem, given.along_k, array);
  array.layout.batches = owners_of(problem, role, span);
  return array;
}

}  // namespace

std::vector<ValueArray> value_arrays(const Problem& problem) {
  const Extras& extras = problem.extras;
  std::vector<ValueArray> arrays;
  const auto add = [&](Role role, const char* name, const Values& given) {
    if (given.exists()) arrays.push_back(array_of(problem, role, name, given));
  };
  add(Role::kScaleOfA, "a_scale", extras.a_scale);
  add(Role::kScaleOfB, "b_scale", extras.b_scale);
  add(Role::kScaleOfD, "d_scale", extras.d_scale);
  add(Role::kBias, "bias", extras.bias);
  if (extras.gate) {
    add(Role::kScaleOfGate, "gate.scale",
        problem.weights() == TW_OPERAND_A ? extras.a_scale : extras.b_scale);
    add(Role::kBiasOfGate, "gate.bias", extras.bias);
  }
  if (const tw_epilogue* formula = problem.formula()) {
    for (const auto& [name, span] : std::span(formula->inputs, formula->input_count)) {
      if (span != TW_PER_TENSOR || extras.scalars_on_device) add(Role::kInput, name, {span});
    }
  }
  return arrays;
}

}  // namespace tilewright::profiler
