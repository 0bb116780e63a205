#include "operands/operand_sets.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstddef>
#include <numeric>

#include "operands/distributions.hpp"
#include "problem/roles.hpp"
#include "tilewright/util/fill.hpp"
#include "tilewright/util/guard.hpp"

namespace tilewright::profiler {
namespace {

constexpr size_t kGuardBytes = size_t{64} << 10;
constexpr double kMostFootprint = 0x1p32;  // Reached only by narrow views of very wide matrices.
constexpr uint64_t kFirstTensorSeed = uint64_t{1} << 40;  // Beyond those of the matrices.

util::DeviceMatrix upload_scalars(const Problem& problem) {
  const tw_type own = tw_type_describe(problem.d_type)->scalar;
  const tw_type type = own != TW_TYPE_DEFAULT ? own : TW_F32;
  util::DeviceMatrix scalars(spaced({.type = type, .rows = 1, .columns = 1, .batches = 2}));
  util::HostMatrix host = {1, 1, 2, {problem.alpha.real(), problem.beta.real()}};
  if (util::is_complex(type)) host.imag = {problem.alpha.imag(), problem.beta.imag()};
  util::upload(scalars, host);
  return scalars;
}

util::DeviceMatrix upload_ends(const Problem& problem) {
  const std::vector<int64_t> sizes = problem.epilogue_args.groups.sizes(problem.tokens());
  util::HostMatrix host = {std::ssize(sizes), 1, 1, {sizes.begin(), sizes.end()}};
  std::partial_sum(host.values.begin(), host.values.end(), host.values.begin());
  util::DeviceMatrix ends({TW_S32, host.rows, 1});
  util::upload(ends, host);
  return ends;
}

}  // namespace

Problem within_memory(const Problem& problem, const GpuInfo& gpu) {
  const auto capacity = static_cast<double>(gpu.properties.totalGlobalMem);
  if (problem.footprint() <= capacity) return problem;
  throw Error(TW_OUT_OF_MEMORY, fmt::format("the operands take {:.1f} GB; the GPU has {:.1f} GB",
                                            problem.footprint() / 1e9, capacity / 1e9));
}

SetMatrix::SetMatrix(const util::Layout& shape, tw_batching batching, const util::Margins& margins)
    : DeviceMatrix(shape, margins) {
  if (batching == TW_BATCH_POINTERS && data != nullptr) pointers = util::pointers_to(*this);
}

void Output::erase(tw_stream stream) const {
  util::poison(*this, stream);
  for (const auto& [role, floats] : received) {
    util::fill(floats, util::Distribution::constant(0), 0, stream);
  }
}

int64_t count_sets(double set_bytes, double cache_bytes) {
  return std::min(static_cast<int64_t>(2 * cache_bytes / set_bytes) + 1, kMaxLaunches);
}

OperandSets::OperandSets(const Problem& problem, const Gpu& gpu, int64_t most_sets)
    : problem_(within_memory(problem, gpu)),
      args_(plain_arguments(problem)),
      count_(std::min({count_sets(problem.bytes(), gpu.properties.l2CacheSize),
                       static_cast<int64_t>(kMostFootprint / problem.footprint()) + 1, most_sets})),
      a_(of_all_sets(TW_OPERAND_A), problem.batching),
      b_(of_all_sets(TW_OPERAND_B), problem.batching),
      c_(problem.reads_c() ? of_all_sets(TW_OPERAND_NONE) : util::Layout{}, problem.batching),
      gate_(problem.epilogue_args.gate ? of_all_sets(problem.weights()) : util::Layout{},
            problem.batching),
      tensors_(auxiliary_tensors(problem)),
      formula_inputs_(count_) {
  args_.workspace = gpu.workspace.get();
  args_.stream = gpu.stream.get();
  uint64_t seed = kFirstTensorSeed * (problem.fill.seed + 1);
  for (const AuxiliaryTensor& tensor : tensors_) {
    util::Layout layout = spaced(tensor.layout);
    layout.batches *= count_;
    util::fill(tensor_memory_.emplace_back(layout), distribution_for(tensor, problem), ++seed,
               stream());
  }
  if (problem.epilogue_args.scalars_on_device) scalars_ = upload_scalars(problem);
  if (problem.is_grouped()) group_ends_ = upload_ends(problem);
  seed = 3 * problem.fill.seed;
  for (const SetMatrix* matrix : {&a_, &b_, &c_, &gate_}) {
    util::fill(*matrix, distribution_for(matrix->layout.type, problem), ++seed, stream());
  }
  gpu.wait();  // Only now may an operand be called constant.
  for (int64_t set = 0; set < count_; ++set) products_.push_back(without_output(set));
}

Output OperandSets::make_output() const {
  Output output = {{of_all_sets(TW_OPERAND_NONE), problem_.batching, {.guard_bytes = kGuardBytes}},
                   {}};
  for (const tw_role* role : roles_with(TW_RECEIVES)) {
    if (!problem_.epilogue_args.has(role->name)) continue;
    output.received.emplace_back(role, spaced({TW_F32, 1, 1, TW_COLUMN_MAJOR, 0, count_}));
  }
  if (!output.received.empty()) output.erase(stream());
  return output;
}

Gemm OperandSets::call(int64_t set, const Output& output) const {
  Gemm args = product(set, output);
  if (problem_.batching != TW_BATCH_POINTERS) return args;
  const auto array_of = [&](const SetMatrix& matrix) {
    void** const all = matrix.pointers.get();
    return all != nullptr ? static_cast<void*>(all + set * args_.batch_count) : nullptr;
  };
  use_pointer_arrays(args);
  args.a.data = array_of(a_);
  args.b.data = array_of(b_);
  args.c.data = array_of(c_);
  args.d.data = array_of(output);
  args.gate.data = array_of(gate_);
  return args;
}

Gemm OperandSets::product(int64_t set, const Output& output) const {
  Gemm args = products_.at(set);
  args.d.data = one_set(output, set).data;
  for (const auto& [role, floats] : output.received) {
    field_of<float*>(args, *role) = static_cast<float*>(floats.batches(set).data);
  }
  return args;
}

Gemm OperandSets::without_output(int64_t set) {
  std::vector<AuxiliaryTensor> located = tensors_;
  for (size_t i = 0; i < located.size(); ++i) {
    located[i].values.data = one_set(tensor_memory_[i], set).data;
  }
  Gemm args = args_;
  add_epilogue_arguments(problem_, located, formula_inputs_[set], args);
  args.a.data = one_set(a_, set).data;
  args.b.data = one_set(b_, set).data;
  args.c.data = one_set(c_, set).data;
  args.gate.data = one_set(gate_, set).data;
  args.groups.ends = static_cast<const int32_t*>(group_ends_.data);
  if (args.activation == TW_CLAMP) {
    args.clamp_high = static_cast<float>(typical_sum(problem_));
    args.clamp_low = -args.clamp_high / 2;
  }
  if (scalars_.data != nullptr) {
    args.alpha = tw_on_device(scalars_.data);
    if (problem_.reads_c()) args.beta = tw_on_device(scalars_.batches(1).data);
  }
  return args;
}

std::vector<Gemm> OperandSets::all_products(const Output& output) const {
  std::vector<Gemm> products = {product(0, output)};
  if (problem_.epilogue_args.any()) {
    for (int64_t set = 1; set < count_; ++set) products.push_back(product(set, output));
  } else {
    products.front().batch_count *= count_;
  }
  return products;
}

NamedViews OperandSets::inputs(int64_t set) const {
  NamedViews views;
  for (size_t i = 0; i < tensors_.size(); ++i) {
    views.emplace_back(tensors_[i].name, one_set(tensor_memory_[i], set));
  }
  if (group_ends_.data != nullptr) views.emplace_back("groups.ends", group_ends_);
  const auto add = [&](const char* name, const SetMatrix& matrix, tw_op op) {
    if (matrix.data == nullptr) return;
    views.emplace_back(name, one_set(matrix, set)).second.conjugated = conjugates(op);
  };
  add("A", a_, problem_.op_a);
  add("B", b_, problem_.op_b);
  add("C", c_, TW_OP_N);
  add("gate", gate_, TW_OP_N);
  return views;
}

util::Layout OperandSets::of_all_sets(tw_operand operand) const {
  const auto [a, b, c, d] = util::operands_of(args_);
  util::Layout layout = (operand == TW_OPERAND_A ? a : operand == TW_OPERAND_B ? b : d).layout;
  if (problem_.is_grouped() && operand == problem_.weights()) {
    layout.batches = problem_.epilogue_args.groups.count;
  }
  layout.batches *= count_;
  return layout;
}

util::MatrixView OperandSets::one_set(const util::MatrixView& matrix, int64_t set) const {
  if (matrix.data == nullptr) return {};
  const int64_t batches = matrix.layout.batches / count_;
  return matrix.batches(set * batches, batches);
}

}  // namespace tilewright::profiler
