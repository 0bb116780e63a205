// The launch that follows the plain product of a call that has_f64_epilogue().
#pragma once

#include "kernels/helpers/f64_epilogue.hpp"
#include "runtime/launch/grid.hpp"
#include "runtime/problem/problem.hpp"

namespace tilewright {

// `problem` is what validate() made of `args`. Its D must not be empty.
helpers::F64EpilogueParams f64_epilogue_params(const tw_gemm_args& args, const Problem& problem);

// D = activation(D + bias).
void launch_f64_epilogue(const helpers::F64EpilogueParams& params, const Queue& queue);

}  // namespace tilewright
