#include "problem/call.hpp"

#include <algorithm>
#include <map>
#include <span>
#include <utility>

#include "problem/roles.hpp"

namespace tilewright::profiler {
namespace {

constexpr int64_t kSetAlignment = 256;  // That of cudaMalloc, which cuBLASLt's heuristic assumes.

tw_values values_of(const AuxiliaryTensor& tensor) {
  tw_values values = tensor.values;
  if (tensor.layout.batches > 1) values.batch_stride = spaced(tensor.layout).batch_stride;
  return values;
}

// A scalar that is not in device memory gets a made-up value.
std::vector<tw_input> inputs_of(const tw_epilogue& formula,
                                const std::vector<AuxiliaryTensor>& tensors) {
  std::vector<tw_input> inputs;
  auto tensor =
      std::ranges::find(tensors, AuxiliaryTensor::Use::kFormulaInput, &AuxiliaryTensor::use);
  for (const tw_declared_input& declared : std::span(formula.inputs, formula.input_count)) {
    if (tensor != tensors.end() && tensor->name == declared.name) {
      inputs.push_back({declared.name, values_of(*tensor++), 0});
    } else {
      inputs.push_back({declared.name, {}, 2.0 + static_cast<double>(inputs.size())});
    }
  }
  return inputs;
}

// The same signature, with sizes and scalars that no limit of the library's can refuse.
Problem representative_of(const Problem& problem) {
  constexpr int64_t kSide = 128;
  Problem small = {
      "",           kSide,       kSide, kSide, problem.a_type, problem.b_type, problem.d_type,
      problem.op_a, problem.op_b};
  small.order = problem.order;
  small.accumulator = problem.accumulator;
  small.arithmetic = problem.arithmetic;
  small.epilogue_args = problem.epilogue_args;
  return small;
}

}  // namespace

util::Layout spaced(util::Layout layout) {
  const int64_t step = kSetAlignment * 8 / tw_type_bits(layout.type);
  layout.batch_stride = (layout.line_stride() * layout.line_count() + step - 1) / step * step;
  return layout;
}

Gemm plain_arguments(const Problem& problem) {
  const auto [a, b, d] = problem.layouts();
  Gemm args;
  args.m = problem.m;
  args.n = problem.n;
  args.k = problem.k;
  args.order = problem.order;
  args.op_a = problem.op_a;
  args.op_b = problem.op_b;
  args.accumulator = problem.accumulator;
  args.arithmetic = problem.arithmetic;
  args.a = {nullptr, a.type, problem.lda, spaced(a).batch_stride};
  args.b = {nullptr, b.type, problem.ldb, spaced(b).batch_stride};
  args.c = {nullptr, d.type, problem.ldd, spaced(d).batch_stride};
  args.d = {nullptr, d.type, problem.ldd, spaced(d).batch_stride};
  args.alpha = tw_complex(problem.alpha.real(), problem.alpha.imag());
  args.beta = tw_complex(problem.beta.real(), problem.beta.imag());
  args.batching = TW_BATCH_STRIDED;
  args.batch_count = problem.batches;
  args.scratch = TW_SCRATCH_CALLER;
  args.workspace_bytes = kWorkspaceBytes;
  args.constant = problem.constant;
  args.determinism = problem.determinism;
  args.sm_limit = problem.sm_limit;
  return args;
}

void use_pointer_arrays(Gemm& args) {
  args.batching = TW_BATCH_POINTERS;
  args.a.batch_stride = args.b.batch_stride = args.c.batch_stride = args.d.batch_stride = 0;
}

void add_epilogue_arguments(const Problem& problem, const std::vector<AuxiliaryTensor>& tensors,
                            std::vector<tw_input>& inputs, Gemm& args) {
  using Use = AuxiliaryTensor::Use;
  const EpilogueArguments& given = problem.epilogue_args;
  for (const AuxiliaryTensor& tensor : tensors) {
    if (tensor.role != nullptr) {
      field_of<tw_values>(args, *tensor.role) = values_of(tensor);
    } else if (tensor.use != Use::kFormulaInput) {
      (tensor.use == Use::kBias ? args.gate.bias : args.gate.scale) = tensor.values.data;
    }
  }
  args.activation = given.activation;
  if (given.gate) args.gate.weights = problem.weights();
  if (!given.formula.empty()) args.epilogue = given.formula.c_str();
  if (const tw_epilogue* formula = problem.formula()) {
    inputs = inputs_of(*formula, tensors);
    args.inputs = inputs.data();
    args.input_count = inputs.size();
  }
  if (!problem.is_grouped()) return;
  args.groups = {problem.weights(), given.groups.count, nullptr};
  args.batching = TW_BATCH_NONE;
  args.batch_count = 0;
  (problem.weights() == TW_OPERAND_A ? args.b : args.a).batch_stride = 0;
  args.c.batch_stride = args.d.batch_stride = 0;
}

PlanningCall::PlanningCall(Problem problem)
    : Gemm(plain_arguments(problem)), problem_(std::move(problem)) {
  if (problem_.batching == TW_BATCH_POINTERS) use_pointer_arrays(*this);
  add_epilogue_arguments(problem_, auxiliary_tensors(problem_), formula_inputs_, *this);
  static float never_written = 0;  // Planning only looks whether there is an address.
  for (const tw_role* role : roles_with(TW_RECEIVES)) {
    if (problem_.epilogue_args.has(role->name)) field_of<float*>(*this, *role) = &never_written;
  }
}

std::string signature_of(const Problem& problem) {
  const PlanningCall call(representative_of(problem));
  const char* signature = nullptr;
  return tw_signature(&call, &signature) == TW_SUCCESS ? signature : "";
}

Kernels kernels_serving(const Problem& problem, const Kernels& kernels) {
  // A sweep asks millions of times, and each refusal costs the library an exception.
  static std::map<std::string, std::map<const tw_kernel*, bool>> answers;
  const PlanningCall call(representative_of(problem));
  const char* signature = nullptr;
  if (tw_signature(&call, &signature) != TW_SUCCESS) return {};
  std::map<const tw_kernel*, bool>& known = answers[signature];
  Kernels serving;
  for (const tw_kernel* kernel : kernels) {
    const auto [answer, is_new] = known.try_emplace(kernel);
    if (is_new) answer->second = tw_kernel_serves(kernel, &call) == TW_SUCCESS;
    if (answer->second) serving.push_back(kernel);
  }
  return serving;
}

}  // namespace tilewright::profiler
