#include "runtime/families/repack.hpp"

#include "kernels/helpers/repack.hpp"

namespace tilewright {
namespace {

helpers::RepackJob job_of(const Repack& repack) {
  const auto& [from, to] = repack;
  if (!to.data) return {};
  const int64_t vectors_in_line = to.bytes(to.ld) / kVectorBytes / (to.split ? 2 : 1);
  helpers::RepackJob job{.from = from.source(),
                         .to = to.data,
                         .line_bits = from.line_length() * facts_of(from.type).bits,
                         .lines = from.line_count(),
                         .vectors_in_line = vectors_in_line,
                         .vectors = vectors_in_line * to.line_count() * from.distinct_batches(),
                         .tiles = 0,
                         .square = {},
                         .splits_f32 = to.split};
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
  const helpers::RepackParams params{job_of(a), job_of(b)};
  const Grid grid{
      .function = helpers::repack_kernel(params.a.only_aligns() && params.b.only_aligns()),
      .useful_clusters = params.a.tiles + params.b.tiles,
      .threads = helpers::kRepackThreads};
  launch_grid(grid, queue, &params);
}

}  // namespace tilewright
