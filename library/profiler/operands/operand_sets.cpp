#include "operands/operand_sets.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstddef>
#include <numeric>

#include "operands/distributions.hpp"
#include "tilewright/util/fill.hpp"

namespace tilewright::profiler {
namespace {

constexpr size_t kGuardBytes = size_t{64} << 10;
constexpr double kMostFootprint = 0x1p32;  // Reached only by narrow views of very wide matrices.

Problem as_strided(Problem problem) {
  problem.batching = TW_BATCH_STRIDED;
  return problem;
}

std::vector<int32_t> group_ends(const Problem& problem) {
  const std::vector<int64_t> sizes = problem.epilogue_args.groups.sizes(problem.tokens());
  std::vector<int32_t> ends(sizes.size());
  std::partial_sum(sizes.begin(), sizes.end(), ends.begin());
  return ends;
}

}  // namespace

Problem within_memory(const Problem& problem, const GpuInfo& gpu) {
  const auto capacity = static_cast<double>(gpu.properties.totalGlobalMem);
  if (problem.footprint() <= capacity) return problem;
  throw Error(TW_OUT_OF_MEMORY, fmt::format("the operands take {:.1f} GB; the GPU has {:.1f} GB",
                                            problem.footprint() / 1e9, capacity / 1e9));
}

int64_t count_sets(double set_bytes, double cache_bytes) {
  return std::min(static_cast<int64_t>(2 * cache_bytes / set_bytes) + 1, kMaxLaunches);
}

OperandSets::OperandSets(const Problem& problem, const Gpu& gpu, int64_t most_sets)
    : problem_(within_memory(problem, gpu)),
      call_(as_strided(problem)),
      count_(std::min({count_sets(problem.bytes(), gpu.properties.l2CacheSize),
                       static_cast<int64_t>(kMostFootprint / problem.footprint()) + 1, most_sets})),
      inputs_(gpu.stream.get()) {
  call_.workspace = gpu.workspace.get();
  call_.stream = gpu.stream.get();
  uint64_t seed = 3 * problem.fill.seed;
  for (harness::Tensor& tensor : harness::tensors_of(call_)) {
    if (tensor.is_written()) continue;
    if (tensor.use == harness::Use::kSource && !problem.reads_c()) tensor.layout = {};
    util::fill(add(inputs_, tensor), distribution_for(tensor, problem), ++seed, stream());
  }
  if (problem.is_grouped()) call_.groups.ends = inputs_.add_ends(group_ends(problem));
  if (problem.epilogue_args.scalars_on_device) {
    call_.alpha = inputs_.add_scalar("alpha", call_.alpha, problem.d_type);
    if (problem.reads_c()) call_.beta = inputs_.add_scalar("beta", call_.beta, problem.d_type);
  }
  if (call_.activation == TW_CLAMP) {
    call_.clamp_high = static_cast<float>(typical_sum(problem));
    call_.clamp_low = -call_.clamp_high / 2;
  }
  gpu.wait();  // Only now may an operand be called constant.
  for (int64_t set = 0; set < count_; ++set) {
    Gemm& args = products_.emplace_back(call_);
    args.inputs = formula_inputs_.emplace_back(args.inputs, args.inputs + args.input_count).data();
    inputs_.point(args, set);
  }
}

harness::Operand& OperandSets::add(harness::Harness& to, harness::Tensor tensor) const {
  if (!tensor.is_matrix() || problem_.batches == 1) tensor.layout = spaced(tensor.layout);
  const size_t margin = tensor.use == harness::Use::kResult ? kGuardBytes : 0;
  harness::Operand& operand = to.add(tensor, {.margin = margin}, count_);
  if (tensor.is_matrix() && operand.data != nullptr && problem_.batching == TW_BATCH_POINTERS) {
    to.add_pointers(operand);
  }
  return operand;
}

Output OperandSets::make_output() const {
  Output output(stream());
  for (const harness::Tensor& tensor : harness::tensors_of(call_)) {
    if (tensor.is_written()) add(output, tensor);
  }
  if (output.operands().size() > 1) output.erase_results();  // A call reads amax to raise it.
  return output;
}

Gemm OperandSets::call(int64_t set, const Output& output) const {
  Gemm args = product(set, output);
  if (problem_.batching == TW_BATCH_POINTERS) {
    inputs_.point_at_arrays(args, set);
    output.point_at_arrays(args, set);
  }
  return args;
}

Gemm OperandSets::product(int64_t set, const Output& output) const {
  Gemm args = products_.at(set);
  output.point(args, set);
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

}  // namespace tilewright::profiler
