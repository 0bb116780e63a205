#include "runtime/launch/f64_epilogue.hpp"

#include "kernels/arithmetic.hpp"

namespace tilewright {

helpers::F64EpilogueParams f64_epilogue_params(const tw_gemm_args& args, const Problem& problem) {
  const Matrix& d = problem.d;
  const tw_values& bias = args.bias;
  const tw_span along_m = problem.flipped ? TW_PER_COLUMN : TW_PER_ROW;
  const tw_span along_n = problem.flipped ? TW_PER_ROW : TW_PER_COLUMN;
  return {.d = d.view(),
          .m = d.rows,
          .n = d.columns,
          .batches = d.batches,
          .vectors_in_column = ceil_div<int64_t>(d.rows + (d.aligned_to(kVectorBytes) ? 0 : 1), 2),
          .bias = {.data = bias.data,
                   .batch_stride = bias.batch_stride,
                   .step_n = bias.span == along_n ? 1 : 0,
                   .step_m = bias.span == along_m ? 1 : 0,
                   .type = bias.type,
                   .value = 0},
          .activation = args.activation,
          .clamp_low = args.clamp_low,
          .clamp_high = args.clamp_high};
}

void launch_f64_epilogue(const helpers::F64EpilogueParams& params, const Queue& queue) {
  // Under a limit an SM gets only one block, which must then keep enough loads in flight.
  const int threads = queue.sm_limit != 0 ? helpers::kMostF64EpilogueThreads : 256;
  const Grid grid{.function = helpers::f64_epilogue_kernel(),
                  .useful_clusters = ceil_div<int64_t>(params.vectors(), threads),
                  .threads = threads};
  launch_grid(grid, queue, &params);
}

}  // namespace tilewright
