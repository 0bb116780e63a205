#include "operand_sets.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstddef>

#include "operand_data.hpp"
#include "tilewright/util/fill.hpp"
#include "tilewright/util/guard.hpp"

namespace tilewright::profiler {
namespace {

constexpr size_t kGuardBytes = size_t{64} << 10;
constexpr double kMostFootprint = 0x1p32;  // Reached only by narrow views of very wide matrices.

int64_t stride_of(const Storage& matrix) {
  return spaced({matrix.type, matrix.line_length, matrix.line_count, TW_COLUMN_MAJOR, matrix.ld})
      .batch_stride;
}

Gemm strided_arguments_of(const Problem& problem) {
  const auto [a, b, d] = problem.storage();
  Gemm args;
  args.m = problem.m;
  args.n = problem.n;
  args.k = problem.k;
  args.order = problem.order;
  args.op_a = problem.op_a;
  args.op_b = problem.op_b;
  args.accumulator = problem.accumulator;
  args.arithmetic = problem.arithmetic;
  args.a = {nullptr, a.type, problem.lda, stride_of(a)};
  args.b = {nullptr, b.type, problem.ldb, stride_of(b)};
  args.c = {nullptr, d.type, problem.ldd, stride_of(d)};
  args.d = {nullptr, d.type, problem.ldd, stride_of(d)};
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

void use_pointers(Gemm& args) {
  args.batching = TW_BATCH_POINTERS;
  args.a.batch_stride = args.b.batch_stride = args.c.batch_stride = args.d.batch_stride = 0;
}

}  // namespace

Problem within_memory(const Problem& problem, const GpuInfo& gpu) {
  const auto capacity = static_cast<double>(gpu.properties.totalGlobalMem);
  if (problem.footprint() <= capacity) return problem;
  throw Error(TW_OUT_OF_MEMORY, fmt::format("the operands take {:.1f} GB; the GPU has {:.1f} GB",
                                            problem.footprint() / 1e9, capacity / 1e9));
}

Gemm arguments_of(const Problem& problem) {
  Gemm args = strided_arguments_of(problem);
  if (problem.batching == TW_BATCH_POINTERS) use_pointers(args);
  return args;
}

SetMatrix::SetMatrix(const util::Layout& shape, tw_batching batching, const util::Margins& margins)
    : DeviceMatrix(shape, margins) {
  if (batching == TW_BATCH_POINTERS && data != nullptr) pointers = util::pointers_to(*this);
}

void Output::erase(tw_stream stream) const {
  util::poison(*this, stream);
  if (amax.data != nullptr) util::fill(amax, util::Distribution::constant(0), 0, stream);
}

int64_t count_sets(double set_bytes, double cache_bytes) {
  return std::min(static_cast<int64_t>(2 * cache_bytes / set_bytes) + 1, kMaxLaunches);
}

OperandSets::OperandSets(const Problem& problem, const Gpu& gpu, int64_t most_sets)
    : problem_(within_memory(problem, gpu)),
      args_(strided_arguments_of(problem)),
      count_(std::min({count_sets(problem.bytes(), gpu.properties.l2CacheSize),
                       static_cast<int64_t>(kMostFootprint / problem.footprint()) + 1, most_sets})),
      a_(of_all_sets(TW_OPERAND_A), problem.batching),
      b_(of_all_sets(TW_OPERAND_B), problem.batching),
      c_(problem.reads_c() ? of_all_sets(TW_OPERAND_NONE) : util::Layout{}, problem.batching),
      gate_(problem.extras.gate ? of_all_sets(problem.weights()) : util::Layout{},
            problem.batching),
      extras_(problem, count_, gpu.stream.get()) {
  args_.workspace = gpu.workspace.get();
  args_.stream = gpu.stream.get();
  uint64_t seed = 3 * problem.fill.seed;
  for (const SetMatrix* matrix : {&a_, &b_, &c_, &gate_}) {
    util::fill(*matrix, distribution_for(matrix->layout.type, problem), ++seed, stream());
  }
  gpu.wait();  // Only now may an operand be called constant.
}

Output OperandSets::make_output() const {
  const util::Layout maxima = {TW_F32, 1, 1, TW_COLUMN_MAJOR, 0, problem_.extras.amax ? count_ : 0};
  Output output = {{of_all_sets(TW_OPERAND_NONE), problem_.batching, {.guard_bytes = kGuardBytes}},
                   util::DeviceMatrix(spaced(maxima))};
  if (problem_.extras.amax) output.erase(stream());
  return output;
}

Gemm OperandSets::call(int64_t set, const Output& output) const {
  Gemm args = product(set, output);
  if (problem_.batching != TW_BATCH_POINTERS) return args;
  const auto array_of = [&](const SetMatrix& matrix) {
    void** const all = matrix.pointers.get();
    return all != nullptr ? static_cast<void*>(all + set * args_.batch_count) : nullptr;
  };
  use_pointers(args);
  args.a.data = array_of(a_);
  args.b.data = array_of(b_);
  args.c.data = array_of(c_);
  args.d.data = array_of(output);
  args.gate.data = array_of(gate_);
  return args;
}

Gemm OperandSets::product(int64_t set, const Output& output) const {
  Gemm args = args_;
  extras_.add_to(args, set);
  args.a.data = one_set(a_, set).data;
  args.b.data = one_set(b_, set).data;
  args.c.data = one_set(c_, set).data;
  args.d.data = one_set(output, set).data;
  args.gate.data = one_set(gate_, set).data;
  if (problem_.extras.amax) args.amax = static_cast<float*>(output.amax.batches(set).data);
  return args;
}

std::vector<Gemm> OperandSets::all_products(const Output& output) const {
  std::vector<Gemm> products = {product(0, output)};
  if (problem_.extras.any()) {
    for (int64_t set = 1; set < count_; ++set) products.push_back(product(set, output));
  } else {
    products.front().batch_count *= count_;
  }
  return products;
}

NamedViews OperandSets::inputs(int64_t set) const {
  NamedViews views = extras_.views(set);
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
    layout.batches = problem_.extras.groups.count;
  }
  layout.batches *= count_;
  return layout;
}

util::MatrixView OperandSets::one_set(const SetMatrix& matrix, int64_t set) const {
  if (matrix.data == nullptr) return {};
  const int64_t batches = matrix.layout.batches / count_;
  return matrix.batches(set * batches, batches);
}

}  // namespace tilewright::profiler
