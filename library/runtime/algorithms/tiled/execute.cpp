#include "runtime/algorithms/tiled/execute.hpp"

#include <algorithm>

#include "kernels/helpers/reduce.hpp"
#include "runtime/algorithms/tiled/can_implement.hpp"
#include "runtime/algorithms/tiled/refusals.hpp"
#include "runtime/families/family.hpp"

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
  launch_grid(grid, queue, &params);
}

// `entry` matters only if the problem has an epilogue.
void reduce(const Problem& problem, const KernelEntry* entry, const Strided& sums, int slices,
            const Queue& queue) {
  helpers::EpilogueReduceParams params{
      {problem.output(), sums, problem.m(), problem.n(), problem.batches(), slices, problem.d.type,
       0, problem.groups},
      problem.epilogue_args};
  params.team_bits = helpers::reduce_team_bits(params.runs(), slices, queue.device->sm_count);
  const Grid grid{
      .function = problem.epilogue ? entry->reducer() : helpers::reduce_kernel(problem.accumulator),
      .useful_clusters = ceil_div<int64_t>(params.threads(), helpers::kReduceThreads),
      .threads = helpers::kReduceThreads,
      .awaits = !problem.epilogue || entry->description.target >= kFirstToStartEarly};
  launch_grid(grid, queue, &params);
}

// What the first kernel of a parallel split is given.
Problem only_sums(Problem problem) {
  problem.beta = {};
  problem.alpha_on_device = problem.beta_on_device = nullptr;
  problem.epilogue_args.any = false;
  return problem;
}

// Any kernel that brings along the problem's epilogue.
const KernelEntry& owner_of_epilogue(const Problem& problem, const Device& device) {
  for (const KernelEntry* entry : built_kernels()) {
    const tw_kernel& kernel = entry->description;
    if (kernel.epilogue == problem.epilogue && kernel.accumulator == problem.accumulator &&
        kernel.d_type == problem.d.type && runs_on(kernel, device)) {
      return *entry;
    }
  }
  refuse_for_kernels({}, problem, device);
}

// Replaces the first of these slices with the sum of them all, at their own precision.
void add_into_first(const Strided& sums, int slices, const Problem& part, const Queue& queue) {
  Problem plain{};
  plain.accumulator = part.accumulator;
  plain.alpha = {1, 0};
  // With its padding, so that it holds the sums of a gate too.
  plain.d = {.data = static_cast<std::byte*>(sums.data),
             .type = facts_of(part.accumulator).scalar,
             .rows = sums.ld,
             .columns = part.n(),
             .batches = 1,
             .row_major = false,
             .ld = sums.ld,
             .batch_stride = 0};
  reduce(plain, nullptr, sums, slices, queue);
}

// For one range of k of a panel, whose operands the kernel can read.
void multiply_panel(const Problem& part, int64_t k_range, const TiledPlan& plan, std::byte* sums,
                    const Queue& queue) {
  const KernelEntry& entry = *plan.entry;
  const Tiling tiling = tiling_of(plan, part);
  const Schedule schedule = schedule_of(plan, tiling);
  const Strided first = parallel_sums(part.products() * part.m(), part.n(), sums);
  Partials partials{first, reinterpret_cast<uint32_t*>(sums + plan.split_scratch.sums_bytes)};
  if (schedule.split() != TW_SPLIT_PARALLEL) {
    if (const size_t bytes = plan.split_scratch.arrivals_bytes) {
      clear(partials.arrivals, bytes, queue);
    }
    return entry.family->launch(entry, part, tiling, schedule, partials, queue);
  }

  // The total of the earlier ranges lies before this one's slices, and is added as one more.
  const int totals = k_range > 0 ? 1 : 0;
  partials.sums.data = sums + totals * first.batch_stride * sum_bytes(part.accumulator);
  entry.family->launch(entry, only_sums(part), tiling, schedule, partials, queue);
  const int slices = totals + static_cast<int>(schedule.parts());
  if (k_range + 1 < plan.panel.k_ranges) return add_into_first(first, slices, part, queue);
  reduce(part, &entry, first, slices, queue);
}

}  // namespace

void multiply(const Problem& problem, const TiledPlan& plan, std::byte* scratch,
              const Device& device) {
  const Panel& panel = plan.panel;
  const Queue queue = queue_of(problem, device);
  if (panel.scratch_bytes() == 0 && panel.m == problem.products() * problem.m() &&
      panel.n == problem.n() && panel.batches == problem.a.batches) {
    return multiply_panel(problem, 0, plan, scratch, queue);  // Most calls, with no copying.
  }
  const tw_kernel& kernel = plan.entry->description;
  const size_t of_weights = panel.a_bytes / problem.products();
  OperandCopy a(scratch, of_weights, false);
  OperandCopy gate(scratch + of_weights, panel.a_bytes - of_weights, false);
  OperandCopy b(scratch + panel.a_bytes, panel.b_bytes, true);
  const auto repack_and_multiply = [&](Problem part, int64_t k_range) {
    const Repack of_a = a.redirect(part.a, kernel);
    const Repack of_b = b.redirect(part.b, kernel);
    if (of_a.to.data || of_b.to.data) plan.entry->family->repack(of_a, of_b, queue);
    const Repack of_gate = gate.redirect(part.gate, kernel);
    if (of_gate.to.data) plan.entry->family->repack(of_gate, {}, queue);
    multiply_panel(part, k_range, plan, scratch + panel.scratch_bytes(), queue);
  };

  for_each_range(problem.a.batches, panel.batches, [&](Range batches) {
    for_each_range(problem.m(), panel.m / problem.products(), [&](Range rows) {
      for_each_range(problem.n(), panel.n, [&](Range columns) {
        const Problem part = problem.part(rows, columns, batches);
        for (int64_t index = 0; index < panel.k_ranges; ++index) {
          repack_and_multiply(part.along_k(panel.k_range(index, problem.k(), kernel)), index);
        }
      });
    });
  });
}

void scale(const Problem& problem, const Device& device) {
  const bool is_copy = problem.beta == 1 && !problem.beta_on_device && !problem.epilogue;
  if (is_copy && problem.c == problem.d) return;
  reduce(problem, problem.epilogue ? &owner_of_epilogue(problem, device) : nullptr, {}, 0,
         queue_of(problem, device));
}

void clear_ungrouped(const Problem& problem, const Device& device) {
  constexpr int kBlocksPerSm = 2;  // Few, because most calls have nothing to clear.
  const Matrix& d = problem.d;
  const int64_t column_bytes = d.bytes(d.rows);
  const helpers::ClearUngroupedParams params{
      .d = {d.data, d.bytes(d.ld), 0},
      .column_bytes = column_bytes,
      .tokens = static_cast<int>(d.columns),
      .in_vectors = d.aligned_to(kVectorBytes) && column_bytes % kVectorBytes == 0,
      .groups = problem.groups};
  const Grid grid{.function = helpers::clear_ungrouped_kernel(),
                  .useful_clusters = int64_t{kBlocksPerSm} * device.sm_count,
                  .threads = helpers::kClearThreads};
  launch_grid(grid, queue_of(problem, device), &params);
}

}  // namespace tilewright
