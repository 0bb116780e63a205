#include "runtime/algorithms/tiled/kernel_plan.hpp"

#include "runtime/algorithms/helper_kernels.hpp"
#include "runtime/families/family.hpp"
#include "runtime/support/error.hpp"

namespace tilewright {
namespace {

// What the first kernel of a parallel split is given.
Problem without_epilogue(Problem problem) {
  problem.beta = {};
  problem.alpha_on_device = problem.beta_on_device = nullptr;
  problem.epilogue_args.any = false;
  return problem;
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

}  // namespace

void KernelPlan::run(const Problem& problem, Arena arena, const Queue& queue) const {
  const KernelEntry& entry = *plan_.entry;
  const Tiling tiling = tiling_of(plan_, problem);
  const Schedule schedule = schedule_of(plan_, tiling);
  const auto [sums_bytes, arrivals_bytes] = plan_.split_scratch;
  std::byte* sums = arena.take(sums_bytes);
  const Strided first = parallel_sums(problem.products() * problem.m(), problem.n(), sums);
  Partials partials{first, reinterpret_cast<uint32_t*>(arena.take(arrivals_bytes))};
  if (schedule.split() != TW_SPLIT_PARALLEL) {
    if (problem.has_earlier_k || problem.has_later_k) {
      fail(TW_UNSUPPORTED, "a range of k needs a parallel split");
    }
    if (arrivals_bytes > 0) clear_words(partials.arrivals, arrivals_bytes, queue);
    return entry.family->launch(entry, problem, tiling, schedule, partials, queue);
  }

  // The total of the earlier ranges of k lies before this one's slices, and is added as one more.
  const int totals = problem.has_earlier_k ? 1 : 0;
  partials.sums.data = sums + totals * first.batch_stride * sum_bytes(problem.accumulator);
  entry.family->launch(entry, without_epilogue(problem), tiling, schedule, partials, queue);
  const int slices = totals + static_cast<int>(schedule.parts());
  if (problem.has_later_k) return add_into_first(first, slices, problem, queue);
  reduce(problem, &entry, first, slices, queue);
}

}  // namespace tilewright
