#include "extra_operands.hpp"

#include <algorithm>
#include <numeric>
#include <span>

#include "operand_data.hpp"
#include "tilewright/util/fill.hpp"

namespace tilewright::profiler {
namespace {

constexpr int64_t kSetAlignment = 256;  // That of cudaMalloc, which cuBLASLt's heuristic assumes.
constexpr uint64_t kFirstValueSeed = uint64_t{1} << 40;  // Beyond those of the matrices.

util::DeviceMatrix upload_scalars(const Problem& problem) {
  const tw_type d = problem.d_type;
  const tw_type type = d == TW_F64 || d == TW_S32 || util::is_complex(d) ? d : TW_F32;
  util::DeviceMatrix scalars(spaced({.type = type, .rows = 1, .columns = 1, .batches = 2}));
  util::HostMatrix host = {1, 1, 2, {problem.alpha.real(), problem.beta.real()}};
  if (util::is_complex(type)) host.imag = {problem.alpha.imag(), problem.beta.imag()};
  util::upload(scalars, host);
  return scalars;
}

util::DeviceMatrix upload_ends(const Problem& problem) {
  const std::vector<int64_t> sizes = problem.extras.groups.sizes(problem.tokens());
  util::HostMatrix host = {std::ssize(sizes), 1, 1, {sizes.begin(), sizes.end()}};
  std::partial_sum(host.values.begin(), host.values.end(), host.values.begin());
  util::DeviceMatrix ends({TW_S32, host.rows, 1});
  util::upload(ends, host);
  return ends;
}

void use_groups(Gemm& args, const tw_groups& groups) {
  args.groups = groups;
  args.batching = TW_BATCH_NONE;
  args.batch_count = 0;
  (groups.weights == TW_OPERAND_A ? args.b : args.a).batch_stride = 0;
  args.c.batch_stride = args.d.batch_stride = 0;
}

}  // namespace

util::Layout spaced(util::Layout layout) {
  const int64_t step = kSetAlignment * 8 / tw_type_bits(layout.type);
  layout.batch_stride = (layout.line_stride() * layout.line_count() + step - 1) / step * step;
  return layout;
}

util::MatrixView ExtraOperands::Array::view(int64_t set) const {
  return memory.batches(set * shape.layout.batches, shape.layout.batches);
}

tw_values ExtraOperands::Array::values(int64_t set) const {
  tw_values values = shape.values;
  if (memory.data != nullptr) values.data = view(set).data;
  if (shape.layout.batches > 1) values.batch_stride = memory.layout.batch_stride;
  return values;
}

ExtraOperands::ExtraOperands(const Problem& problem, int64_t sets, tw_stream stream)
    : problem_(problem) {
  uint64_t seed = kFirstValueSeed * (problem.fill.seed + 1);
  for (const ValueArray& shape : value_arrays(problem)) {
    util::Layout of_all_sets = spaced(shape.layout);
    of_all_sets.batches *= sets;
    arrays_.push_back({shape, util::DeviceMatrix(of_all_sets)});
    if (sets > 0)
      util::fill(arrays_.back().memory, distribution_for(shape, problem), ++seed, stream);
  }
  for (int64_t set = 0; set < std::max<int64_t>(sets, 1); ++set) inputs_.push_back(inputs_of(set));
  if (sets > 0 && problem.extras.scalars_on_device) scalars_ = upload_scalars(problem);
  if (sets > 0 && problem.is_grouped()) ends_ = upload_ends(problem);
}

std::vector<tw_input> ExtraOperands::inputs_of(int64_t set) const {
  std::vector<tw_input> inputs;
  const tw_epilogue* formula = problem_.formula();
  if (formula == nullptr) return inputs;
  auto array = std::ranges::find(arrays_, ValueArray::Role::kInput,
                                 [](const Array& one) { return one.shape.role; });
  for (const tw_declared_input& declared : std::span(formula->inputs, formula->input_count)) {
    if (array != arrays_.end() && array->shape.name == declared.name) {
      inputs.push_back({declared.name, (array++)->values(set), 0});
    } else {
      inputs.push_back({declared.name, {}, 2.0 + static_cast<double>(inputs.size())});
    }
  }
  return inputs;
}

void ExtraOperands::add_to(Gemm& args, int64_t set) const {
  const Extras& extras = problem_.extras;
  if (!extras.any()) return;
  for (const Array& array : arrays_) {
    const tw_values values = array.values(set);
    switch (array.shape.role) {
      case ValueArray::Role::kScaleOfA: args.a_scale = values; break;
      case ValueArray::Role::kScaleOfB: args.b_scale = values; break;
      case ValueArray::Role::kScaleOfD: args.d_scale = values; break;
      case ValueArray::Role::kScaleOfGate: args.gate.scale = values.data; break;
      case ValueArray::Role::kBias: args.bias = values; break;
      case ValueArray::Role::kBiasOfGate: args.gate.bias = values.data; break;
      case ValueArray::Role::kInput: break;
    }
  }
  args.activation = extras.activation;
  if (extras.activation == TW_CLAMP) {
    args.clamp_high = static_cast<float>(typical_sum(problem_));
    args.clamp_low = -args.clamp_high / 2;
  }
  static float never_written = 0;  // Planning only looks whether there is an address.
  if (extras.amax) args.amax = &never_written;
  if (extras.gate) args.gate.weights = problem_.weights();
  if (!extras.formula.empty()) {
    args.epilogue = extras.formula.c_str();
    args.inputs = inputs_[set].data();
    args.input_count = inputs_[set].size();
  }
  if (scalars_.data != nullptr) {
    args.alpha = tw_on_device(scalars_.data);
    if (problem_.reads_c()) args.beta = tw_on_device(scalars_.batches(1).data);
  }
  if (problem_.is_grouped()) {
    use_groups(args,
               {problem_.weights(), extras.groups.count, static_cast<const int32_t*>(ends_.data)});
  }
}

NamedViews ExtraOperands::views(int64_t set) const {
  NamedViews views;
  for (const Array& array : arrays_) views.emplace_back(array.shape.name, array.view(set));
  if (ends_.data != nullptr) views.emplace_back("groups.ends", ends_);
  return views;
}

}  // namespace tilewright::profiler
