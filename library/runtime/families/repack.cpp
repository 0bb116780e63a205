#include "runtime/families/repack.hpp"

#include "kernels/helpers/repack.hpp"

namespace tilewright {
namespace {

helpers::RepackJob job_of(const Repack& repack) {
  const auto& [from, to, pointers] = repack;
  if (!to.data) return {};
  const int64_t vectors_in_line = to.bytes(to.ld) / kVectorBytes / (to.split ? 2 : 1);
  helpers::RepackJob job{
      .from = from.source(),
      .to = to.data,
      .line_bits = from.line_length() * facts_of(from.type).bits,
      .lines = from.line_count(),
      .vectors_in_line = vectors_in_line,
      .vectors = vectors_in_line * to.line_count() * (pointers ? 1 : from.distinct_batches()),
      .tiles = 0,
      .square = {},
      .splits_f32 = to.split,
      .pointers = reinterpret_cast<uintptr_t*>(pointers),
      .batches = pointers ? from.batches : 0};
  if (from.row_major == to.row_major) {
    job.tiles = ceil_div<int64_t>(job.vectors, helpers::kRepackThreads * helpers::kRepackVectors);
  } else {
    job.square = {static_cast<int>(from.bytes(1))};
    job.tiles = ceil_div<int64_t>(to.line_count(), job.square.side()) *
                ceil_div<int64_t>(vectors_in_line, job.square.vectors_in_line()) *
                from.distinct_batches();
  }
  return job;
}

}  // namespace

void repack(const Repack& a, const Repack& b, const Queue& queue) {
  if (a.pointers || b.pointers) {
    constexpr int kBlocksPerSm = 2;
    const helpers::RepackParams params{job_of(a.pointers ? a : Repack{}),
                                       job_of(b.pointers ? b : Repack{})};
    const Grid grid{.function = helpers::repack_on_demand_kernel(),
                    .useful_clusters = int64_t{kBlocksPerSm} * queue.device->sm_count,
                    .threads = helpers::kRepackThreads};
    launch_grid(grid, queue, &params);
  }
  const helpers::RepackParams params{job_of(a.pointers ? Repack{} : a),
                                     job_of(b.pointers ? Repack{} : b)};
  if (params.a.tiles + params.b.tiles == 0) return;
  const Grid grid{
      .function = helpers::repack_kernel(params.a.only_aligns() && params.b.only_aligns()),
      .useful_clusters = params.a.tiles + params.b.tiles,
      .threads = helpers::kRepackThreads};
  launch_grid(grid, queue, &params);
}

}  // namespace tilewright
