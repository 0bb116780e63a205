#include "problem/call.hpp"

#include <map>
#include <span>
#include <utility>

#include "util/harness/roles.hpp"
#include "util/harness/tensors.hpp"

namespace tilewright::profiler {
namespace {

constexpr int64_t kSetAlignment = 256;  // That of cudaMalloc, which cuBLASLt's heuristic assumes.

constexpr int64_t kScalesInALoad = 4;  // cuBLASLt starts each line of block scales on 16 bytes.

// A problem may be described even if it is so large that this wraps. It is then never allocated.
int64_t rounded_up(uint64_t count, uint64_t unit) {
  return static_cast<int64_t>((count + unit - 1) / unit * unit);
}

int64_t elements_in(const util::Layout& layout, uint64_t unit = 1) {
  return rounded_up(static_cast<uint64_t>(layout.line_stride()) * layout.line_count(), unit);
}

// Batches share single values, as cuBLASLt's do. Groups share all but what goes with the weights.
bool is_shared(const Problem& problem, bool scales_weights, tw_span span) {
  if (!problem.is_grouped()) return span == TW_PER_TENSOR || problem.batches == 1;
  const tw_span along_features = problem.weights() == TW_OPERAND_A ? TW_PER_ROW : TW_PER_COLUMN;
  return (!scales_weights && span != along_features) || problem.epilogue_args.groups.count == 1;
}

tw_values values_of(const Problem& problem, const Gemm& args, const TensorSpec& given,
                    tw_type usual_type, bool scales_weights = false) {
  const tw_type type = given.type != TW_TYPE_DEFAULT ? given.type : usual_type;
  tw_values values = {nullptr, type, given.span, 0, 0, 0};
  const util::Layout packed = harness::layout_of(values, args);
  if (given.span == TW_PER_ELEMENT || given.along_k) {
    values.ld = packed.line_length();
  } else if (given.span == TW_PER_128X128) {
    values.ld = rounded_up(packed.columns, kScalesInALoad);
  } else if (given.span == TW_PER_1X128) {
    values.ld = 1;
    values.k_stride = rounded_up(packed.rows, kScalesInALoad);
  }
  if (!is_shared(problem, scales_weights, given.span)) {
    values.batch_stride = spaced(harness::layout_of(values, args)).batch_stride;
  }
  return values;
}

void add_roles(const Problem& problem, Gemm& args) {
  static float never_written = 0;  // Planning only looks whether there is an address.
  for (size_t i = 0; const tw_role* role = tw_role_at(i); ++i) {
    if (!problem.epilogue_args.has(role->name)) continue;
    if (role->effect == TW_RECEIVES) {
      field_of<float*>(args, *role) = &never_written;
    } else {
      field_of<tw_values>(args, *role) =
          values_of(problem, args, problem.epilogue_args.tensors.at(role->name),
                    problem.usual_type(role->effect), role->name == problem.weights_scale());
    }
  }
}

// A scalar that is not in device memory gets a made-up value.
std::vector<tw_input> inputs_of(const Problem& problem, const Gemm& args) {
  const tw_epilogue* formula = problem.formula();
  if (formula == nullptr) return {};
  std::vector<tw_input> inputs;
  for (const auto& [name, span] : std::span(formula->inputs, formula->input_count)) {
    if (span == TW_PER_TENSOR && !problem.epilogue_args.scalars_on_device) {
      inputs.push_back({name, {}, 2.0 + static_cast<double>(inputs.size())});
    } else {
      const tw_type type = span == TW_PER_TENSOR ? TW_F32 : problem.usual_type(TW_ADDS);
      inputs.push_back({name, values_of(problem, args, {span}, type), 0});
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
  layout.batch_stride = elements_in(layout, kSetAlignment * 8 / tw_type_bits(layout.type));
  return layout;
}

PlanningCall::PlanningCall(Problem problem) : problem_(std::move(problem)) {
  m = problem_.m;
  n = problem_.n;
  k = problem_.k;
  order = problem_.order;
  op_a = problem_.op_a;
  op_b = problem_.op_b;
  accumulator = problem_.accumulator;
  arithmetic = problem_.arithmetic;
  const auto [of_a, of_b, of_d] = problem_.layouts();
  // A batch is packed. Without one, the stride leads to the next group's weights or the next set.
  const auto stride_of = [&](const util::Layout& layout) {
    return problem_.batches > 1 ? elements_in(layout) : spaced(layout).batch_stride;
  };
  a = {nullptr, of_a.type, of_a.ld, stride_of(of_a)};
  b = {nullptr, of_b.type, of_b.ld, stride_of(of_b)};
  c = {nullptr, of_d.type, of_d.ld, stride_of(of_d)};
  d = {nullptr, of_d.type, of_d.ld, c.batch_stride};
  alpha = tw_complex(problem_.alpha.real(), problem_.alpha.imag());
  beta = tw_complex(problem_.beta.real(), problem_.beta.imag());
  batching = TW_BATCH_STRIDED;
  batch_count = problem_.batches;
  scratch = TW_SCRATCH_CALLER;
  workspace_bytes = kWorkspaceBytes;
  constant = problem_.constant;
  determinism = problem_.determinism;
  sm_limit = problem_.sm_limit;

  const EpilogueArguments& given = problem_.epilogue_args;
  activation = given.activation;
  if (given.gate) gate.weights = problem_.weights();
  if (!given.formula.empty()) epilogue = given.formula.c_str();
  if (problem_.is_grouped()) {
    groups = {problem_.weights(), given.groups.count, nullptr};
    batching = TW_BATCH_NONE;
    batch_count = 0;
    (groups.weights == TW_OPERAND_A ? b : a).batch_stride = c.batch_stride = d.batch_stride = 0;
  }
  add_roles(problem_, *this);
  formula_inputs_ = inputs_of(problem_, *this);
  inputs = formula_inputs_.data();
  input_count = formula_inputs_.size();
  if (problem_.batching == TW_BATCH_POINTERS) harness::use_pointer_arrays(*this);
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
