#include "runtime/algorithms/helper_kernels.hpp"

#include "kernels/helpers/reduce.hpp"

namespace tilewright {

void clear_words(uint32_t* words, size_t bytes, const Queue& queue) {
  const helpers::ClearParams params{words, static_cast<int64_t>(bytes / sizeof(uint32_t))};
  const Grid grid{.function = helpers::clear_kernel(),
                  .useful_clusters = ceil_div<int64_t>(params.count, helpers::kClearThreads),
                  .threads = helpers::kClearThreads};
  launch_grid(grid, queue, &params);
}

void reduce(const Problem& problem, const KernelEntry* entry, const Strided& sums, int slices,
            const Queue& queue) {
  helpers::EpilogueReduceParams params{
      {problem.output(), sums, problem.m(), problem.n(), problem.batches(), slices, problem.d.type,
       0, problem.groups},
      problem.epilogue_args};
  params.team_bits = helpers::reduce_team_bits(params.vectors(), slices, queue.device->sm_count);
  const Grid grid{
      .function = problem.epilogue ? entry->reducer() : helpers::reduce_kernel(problem.accumulator),
      .useful_clusters = ceil_div<int64_t>(params.threads(), helpers::kReduceThreads),
      .threads = helpers::kReduceThreads,
      .awaits = !problem.epilogue || entry->description.target >= kFirstToStartEarly};
  launch_grid(grid, queue, &params);
}

void clear_ungrouped(const Problem& problem, const Queue& queue) {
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
                  .useful_clusters = int64_t{kBlocksPerSm} * queue.device->sm_count,
                  .threads = helpers::kClearThreads};
  launch_grid(grid, queue, &params);
}

}  // namespace tilewright
