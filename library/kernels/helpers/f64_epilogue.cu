#include <cmath>
#include <numbers>

#include "kernels/arch/dependent_launch.cuh"
#include "kernels/helpers/f64_epilogue.hpp"
#include "kernels/helpers/grid_loop.cuh"

namespace tilewright::helpers {
namespace {

// The share of x that a smooth activation lets through.
__device__ double share_of(tw_activation activation, double x) {
  constexpr double kRootOfHalf = std::numbers::sqrt2 / 2;
  constexpr double kTwiceRoot = 2 * std::numbers::sqrt2 * std::numbers::inv_sqrtpi;  // Of 2 / pi.
  if (activation == TW_GELU) return fma(0.5, erf(x * kRootOfHalf), 0.5);
  // (1 + tanh(y)) / 2 is the sigmoid of 2 y.
  const double logit = activation == TW_SILU ? x : kTwiceRoot * x * fma(0.044715, x * x, 1.0);
  return 1 / (1 + exp(-logit));
}

// NaN fails every comparison, and so is kept.
__device__ double activate(const F64EpilogueParams& params, double x) {
  switch (params.activation) {
    case TW_ACTIVATION_NONE: return x;
    case TW_RELU: return x < 0 ? 0 : x;
    case TW_CLAMP:
      return x < params.clamp_low ? params.clamp_low
                                  : (x > params.clamp_high ? params.clamp_high : x);
    default: return x == -INFINITY ? 0 : x * share_of(params.activation, x);
  }
}

__global__ void __launch_bounds__(kMostF64EpilogueThreads)
    tilewright_f64_epilogue(const F64EpilogueParams params) {
  await_previous_kernel();
  release_next_kernel();
  for_each_in_grid(params.vectors(), [&](int64_t index) {
    const int64_t line = index / params.vectors_in_column;
    const int64_t batch = line / params.n;
    const int64_t column = line - batch * params.n;
    double* const start = params.d.at<double>(0, column, batch);
    const int64_t row = 2 * (index - line * params.vectors_in_column) -
                        (reinterpret_cast<uintptr_t>(start) % kVectorBytes != 0 ? 1 : 0);
    const auto finish = [&](double x, int64_t its_row) {
      const auto* bias = static_cast<const double*>(params.bias.data);
      return activate(params, bias ? x + bias[params.bias.index(its_row, column, batch)] : x);
    };
    if (row >= 0 && row + 1 < params.m) {
      auto* const vector = reinterpret_cast<double2*>(start + row);
      const double2 x = *vector;
      *vector = {finish(x.x, row), finish(x.y, row + 1)};
    } else if (const int64_t alone = row < 0 ? 0 : row; alone < params.m) {
      start[alone] = finish(start[alone], alone);
    }
  });
}

}  // namespace

const void* f64_epilogue_kernel() { return reinterpret_cast<const void*>(tilewright_f64_epilogue); }

}  // namespace tilewright::helpers
