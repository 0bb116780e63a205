#include "runtime/execute.hpp"

#include <algorithm>

#include "kernels/helpers/reduce.hpp"
#include "runtime/family.hpp"
#include "runtime/scratch.hpp"

namespace tilewright {
namespace {

Queue queue_of(const Problem& problem, const Device& device) {
  return {&device, problem.resources.stream, problem.resources.sm_limit};
}

template <class Visit>
void for_each_range(int64_t whole, int64_t part, Visit visit) {
  for (int64_t start = 0; start < whole; start += part) {
    visit(Range{start, std::min(part, whole - start)});
  }
}

// An operand's place in scratch memory, which remembers what it holds.
class OperandCopy {
 public:
  // `transposed` says that k runs along the operand's rows, as it does in B.
  OperandCopy(std::byte* data, size_t bytes, bool transposed)
      : data_(bytes > 0 ? data : nullptr), transposed_(transposed) {}

  // Points `operand` at its copy, if it needs one, and returns the copying that is left to do.
  Repack redirect(Matrix& operand, const tw_kernel& kernel) {
    if (!data_) return {};
    const bool held = operand == source_;
    source_ = operand;
    operand = transposed_ ? packed(source_.transposed(), kernel, data_).transposed()
                          : packed(source_, kernel, data_);
    return held ? Repack{} : Repack{source_, operand};
  }

 private:
  std::byte* data_;
  bool transposed_;
  Matrix source_{};
};

void clear(uint32_t* words, size_t bytes, const Queue& queue) {
  const helpers::ClearParams params{words, static_cast<int64_t>(bytes / sizeof(uint32_t))};
  const Grid grid{.function = helpers::clear_kernel(),
                  .useful_clusters = ceil_div<int64_t>(params.count, helpers::kClearThreads),
                  .threads = helpers::kClearThreads};
  Launcher(grid, queue).launch(&params);
}

void reduce(const Problem& problem, const Strided& sums, int slices, const Queue& queue) {
  helpers::ReduceParams params{
      problem.output(), sums,           problem.m(), problem.n(), problem.batches(),
      slices,           problem.d.type, 0,           {}};
  params.team_bits = helpers::reduce_team_bits(params.runs(), slices, queue.device->sm_count);
  const Grid grid{.function = helpers::reduce_kernel(problem.accumulator),
                  .useful_clusters = ceil_div<int64_t>(params.threads(), helpers::kReduceThreads),
                  .threads = helpers::kReduceThreads};
  Launcher(grid, queue).launch(&params);
}

// For a panel whose operands the kernel can read.
void multiply_panel(const Problem& part, const Strategy& plan, std::byte* sums,
                    const Queue& queue) {
  const KernelEntry& entry = *plan.entry;
  const Tiling tiling = tiling_of(plan, part);
  const Schedule schedule = schedule_of(plan, tiling);
  const Partials partials{parallel_sums(part.m(), part.n(), sums),
                          reinterpret_cast<uint32_t*>(sums + plan.split_scratch.sums_bytes)};
  if (schedule.split() == TW_SPLIT_PARALLEL) {
    Problem without_c = part;
    without_c.beta = {};
    entry.family->launch(entry, without_c, tiling, schedule, partials, queue);
    reduce(part, partials.sums, plan.split.count, queue);
    return;
  }
  if (const size_t bytes = plan.split_scratch.arrivals_bytes)
    clear(partials.arrivals, bytes, queue);
  entry.family->launch(entry, part, tiling, schedule, partials, queue);
}

}  // namespace

void multiply(const Problem& problem, const Strategy& plan, const Device& device) {
  const Panel& panel = plan.panel;
  const Queue queue = queue_of(problem, device);
  const Scratch scratch(plan.scratch_bytes(), problem.resources, device);
  OperandCopy a(scratch.data(), panel.a_bytes, false);
  OperandCopy b(scratch.data() + panel.a_bytes, panel.b_bytes, true);

  for_each_range(problem.batches(), panel.batches, [&](Range batches) {
    for_each_range(problem.m(), panel.m, [&](Range rows) {
      for_each_range(problem.n(), panel.n, [&](Range columns) {
        Problem part = problem.part(rows, columns, batches);
        const Repack of_a = a.redirect(part.a, plan.entry->description);
        const Repack of_b = b.redirect(part.b, plan.entry->description);
        if (of_a.to.data || of_b.to.data) plan.entry->family->repack(of_a, of_b, queue);
        multiply_panel(part, plan, scratch.data() + panel.scratch_bytes(), queue);
      });
    });
  });
}

void scale(const Problem& problem, const Device& device) {
  if (problem.beta == 1 && problem.c == problem.d) return;
  reduce(problem, {}, 0, queue_of(problem, device));
}

}  // namespace tilewright
