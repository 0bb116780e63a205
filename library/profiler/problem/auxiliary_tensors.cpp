#include "problem/auxiliary_tensors.hpp"

#include <algorithm>
#include <span>
#include <utility>

#include "problem/roles.hpp"

namespace tilewright::profiler {
namespace {

using Use = AuxiliaryTensor::Use;

constexpr int64_t kBlockSide = 128;
constexpr int64_t kScalesInALoad = 4;  // cuBLASLt starts each line of block scales on 16 bytes.

int64_t parts_of(int64_t length, int64_t part) { return (length - 1) / part + 1; }

void lay_out_blocks(const Problem& problem, bool along_k, AuxiliaryTensor& tensor) {
  const int64_t k_blocks = parts_of(problem.k, kBlockSide);
  const bool of_weights = tensor.values.span == TW_PER_128X128;
  const int64_t lines = of_weights ? parts_of(problem.features(), kBlockSide) : problem.tokens();
  const auto padded = [](int64_t count) {
    return parts_of(count, kScalesInALoad) * kScalesInALoad;
  };
  if (of_weights || along_k) {
    tensor.layout = {TW_F32, lines, k_blocks, TW_ROW_MAJOR, along_k ? k_blocks : padded(k_blocks)};
    tensor.values.ld = tensor.layout.ld;
  } else {
    tensor.layout = {TW_F32, lines, k_blocks, TW_COLUMN_MAJOR, padded(lines)};
    tensor.values.ld = 1;
    tensor.values.k_stride = tensor.layout.ld;
  }
}

// Batches share single values, as cuBLASLt's do. Groups share all but what goes with the weights.
int64_t owners_of(const Problem& problem, bool scales_weights, tw_span span) {
  if (!problem.is_grouped()) return span == TW_PER_TENSOR ? 1 : problem.batches;
  const bool in_a = problem.weights() == TW_OPERAND_A;
  const bool of_weights = scales_weights || span == (in_a ? TW_PER_ROW : TW_PER_COLUMN);
  return of_weights ? problem.epilogue_args.groups.count : 1;
}

AuxiliaryTensor tensor_of(const Problem& problem, Use use, const char* name, const tw_role* role,
                          const TensorSpec& given) {
  const tw_span span = given.span;
  const bool is_like_bias =
      use == Use::kBias || (use == Use::kFormulaInput && span != TW_PER_TENSOR);
  const tw_type usual = is_like_bias ? problem.usual_bias_type() : TW_F32;
  const tw_type type = given.type != TW_TYPE_DEFAULT ? given.type : usual;
  AuxiliaryTensor tensor = {use, name, role, {nullptr, type, span, 0, 0, 0}, {type, 1, 1}};
  if (span == TW_PER_ROW) tensor.layout.rows = problem.m;
  if (span == TW_PER_COLUMN) tensor.layout.rows = problem.n;
  if (span == TW_PER_ELEMENT) {
    tensor.layout = {type, problem.m, problem.n, problem.order};
    tensor.values.ld = tensor.layout.line_length();
  }
  if (given.has_blocks()) lay_out_blocks(problem, given.along_k, tensor);
  const bool scales_weights = use == Use::kOperandScale && name == problem.weights_scale();
  tensor.layout.batches = owners_of(problem, scales_weights, span);
  return tensor;
}

}  // namespace

std::vector<AuxiliaryTensor> auxiliary_tensors(const Problem& problem) {
  const EpilogueArguments& given = problem.epilogue_args;
  std::vector<AuxiliaryTensor> tensors;
  if (!given.any()) return tensors;
  for (const tw_effect effect : {TW_MULTIPLIES, TW_ADDS}) {
    for (const tw_role* role : roles_with(effect)) {
      const std::string name = role->name;
      if (!given.has(name)) continue;
      Use use = effect == TW_ADDS ? Use::kBias : Use::kResultScale;
      if (name == "a_scale" || name == "b_scale") use = Use::kOperandScale;
      tensors.push_back(tensor_of(problem, use, role->name, role, given.tensors.at(name)));
    }
  }
  for (const auto& [name, twin] :
       {std::pair("gate.scale", problem.weights_scale()), {"gate.bias", "bias"}}) {
    const auto found = std::ranges::find(tensors, twin, &AuxiliaryTensor::name);
    if (!given.gate || found == tensors.end()) continue;
    tensors.push_back({found->use, name, nullptr, found->values, found->layout});
  }
  if (const tw_epilogue* formula = problem.formula()) {
    for (const auto& [name, span] : std::span(formula->inputs, formula->input_count)) {
      if (span == TW_PER_TENSOR && !given.scalars_on_device) continue;
      tensors.push_back(tensor_of(problem, Use::kFormulaInput, name, nullptr, {span}));
    }
  }
  return tensors;
}

}  // namespace tilewright::profiler
