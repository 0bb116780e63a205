#include "operand_sets.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstddef>

#include "tilewright/util/fill.hpp"

namespace tilewright::profiler {
namespace {

constexpr int64_t kSetAlignment = 256;  // That of cudaMalloc, which cuBLASLt's heuristic assumes.
constexpr size_t kGuardBytes = size_t{64} << 10;
constexpr double kMostFootprint = 0x1p32;  // Reached only by narrow views of very wide matrices.

int64_t stride_of(const Storage& matrix) {
  const int64_t step = kSetAlignment * 8 / tw_type_bits(matrix.type);
  return (matrix.ld * matrix.line_count + step - 1) / step * step;
}

Gemm strided_arguments_of(const Problem& problem, const GpuInfo& gpu) {
  // Refusing a huge problem here keeps all later sizes from overflowing.
  const auto capacity = static_cast<double>(gpu.properties.totalGlobalMem);
  if (problem.footprint() > capacity) {
    throw Error(TW_OUT_OF_MEMORY, fmt::format("the operands take {:.1f} GB; the GPU has {:.1f} GB",
                                              problem.footprint() / 1e9, capacity / 1e9));
  }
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
  return args;
}

void use_pointers(Gemm& args) {
  args.batching = TW_BATCH_POINTERS;
  args.a.batch_stride = args.b.batch_stride = args.c.batch_stride = args.d.batch_stride = 0;
}

}  // namespace

Gemm arguments_of(const Problem& problem, const GpuInfo& gpu) {
  Gemm args = strided_arguments_of(problem, gpu);
  if (problem.batching == TW_BATCH_POINTERS) use_pointers(args);
  return args;
}

util::Distribution distribution_for(tw_type operand, const Problem& problem) {
  using util::Distribution;
  const Distribution& asked = problem.fill.distribution;
  if (!util::is_integer(operand) || asked != Fill().distribution) return asked;
  if (operand == TW_S32) return Distribution::integers(INT16_MIN, INT16_MAX);
  if (tw_type_bits(problem.d_type) > 8) return Distribution::all_of(operand);

  // Results that saturate would show little but their signs, so most sums must fit in 8 bits.
  if (util::range_of(operand).least < 0) return Distribution::integers(-1, 1);
  constexpr double kMeanSum = 64;
  const double ones = std::min(std::sqrt(kMeanSum / static_cast<double>(problem.k)), 0.5);
  return Distribution::uniform(0, 0.5 / (1 - ones)).rounded_to(1);
}

SetMatrix::SetMatrix(const util::Layout& shape, tw_batching batching, const util::Margins& margins)
    : DeviceMatrix(shape, margins) {
  if (batching == TW_BATCH_POINTERS && data != nullptr) pointers = util::pointers_to(*this);
}

int64_t count_sets(double set_bytes, double cache_bytes) {
  return std::min(static_cast<int64_t>(2 * cache_bytes / set_bytes) + 1, kMaxLaunches);
}

OperandSets::OperandSets(const Problem& problem, const Gpu& gpu, int64_t most_sets)
    : problem_(problem),
      args_(strided_arguments_of(problem, gpu)),
      count_(std::min({count_sets(problem.bytes(), gpu.properties.l2CacheSize),
                       static_cast<int64_t>(kMostFootprint / problem.footprint()) + 1, most_sets})),
      a_(of_all_sets(util::operands_of(args_).a.layout), problem.batching),
      b_(of_all_sets(util::operands_of(args_).b.layout), problem.batching),
      c_(problem.reads_c() ? of_all_sets(util::operands_of(args_).d.layout) : util::Layout{},
         problem.batching) {
  args_.workspace = gpu.workspace.get();
  args_.stream = gpu.stream.get();
  uint64_t seed = 3 * problem.fill.seed;
  for (const SetMatrix* matrix : {&a_, &b_, &c_}) {
    util::fill(*matrix, distribution_for(matrix->layout.type, problem), ++seed, stream());
  }
  gpu.wait();  // Only now may an operand be called constant.
}

SetMatrix OperandSets::make_output() const {
  return {of_all_sets(util::operands_of(args_).d.layout),
          problem_.batching,
          {.guard_bytes = kGuardBytes}};
}

Gemm OperandSets::call(int64_t set, const SetMatrix& output) const {
  if (problem_.batching != TW_BATCH_POINTERS) return product(set, output);
  const auto array_of = [&](const SetMatrix& matrix) {
    void** const all = matrix.pointers.get();
    return all != nullptr ? static_cast<void*>(all + set * args_.batch_count) : nullptr;
  };
  Gemm args = args_;
  use_pointers(args);
  args.a.data = array_of(a_);
  args.b.data = array_of(b_);
  args.c.data = array_of(c_);
  args.d.data = array_of(output);
  return args;
}

Gemm OperandSets::product(int64_t set, const util::MatrixView& output) const {
  const auto start_of = [&](const util::MatrixView& matrix) {
    return matrix.data != nullptr ? matrix.batches(set * args_.batch_count).data : nullptr;
  };
  Gemm args = args_;
  args.a.data = start_of(a_);
  args.b.data = start_of(b_);
  args.c.data = start_of(c_);
  args.d.data = start_of(output);
  return args;
}

Gemm OperandSets::all_products(const util::MatrixView& output) const {
  Gemm args = product(0, output);
  args.batch_count *= count_;
  return args;
}

util::Layout OperandSets::of_all_sets(util::Layout layout) const {
  layout.batches *= count_;
  return layout;
}

}  // namespace tilewright::profiler
