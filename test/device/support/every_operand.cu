#include <cfloat>
#include <cstdint>
#include <numbers>

#include "device/support/every_operand.hpp"
#include "kernels/epilogue/activations.cuh"
#include "tilewright/util/cuda_error.hpp"

namespace tilewright::test {
namespace {

__device__ double true_share(tw_activation activation, double x) {
  constexpr double kRoot = std::numbers::sqrt2 * std::numbers::inv_sqrtpi;
  if (activation == TW_SILU) return 1 / (1 + exp(-x));
  if (activation == TW_GELU) return (1 + erf(x / std::numbers::sqrt2)) / 2;
  return (1 + tanh(kRoot * (x + 0.044715 * x * x * x))) / 2;
}

__device__ float result_of(tw_activation activation, bool is_short, float x) {
  if (activation == TW_SILU) return epilogue::silu(x);
  if (activation == TW_GELU) return epilogue::gelu(x);
  return is_short ? epilogue::gelu_tanh<true>(x) : epilogue::gelu_tanh(x);
}

// NaN has greater bits than any number, and so is the worst.
__device__ uint32_t worst_bits;

__global__ void try_every_operand(tw_activation activation, bool is_short) {
  uint32_t worst = 0;
  for (uint64_t bits = blockIdx.x * blockDim.x + threadIdx.x; bits <= UINT32_MAX;
       bits += gridDim.x * blockDim.x) {
    const float x = __uint_as_float(static_cast<uint32_t>(bits));
    if (!isfinite(x) || fabsf(x) < FLT_MIN) continue;
    const double share = result_of(activation, is_short, x) / static_cast<double>(x);
    const auto error = static_cast<float>(share - true_share(activation, x));
    worst = max(worst, __float_as_uint(fabsf(error)));
  }
  atomicMax(&worst_bits, worst);
}

}  // namespace

float worst_error_of(tw_activation activation, tw_type d_type) {
  float worst = 0;
  util::check_cuda(cudaMemcpyToSymbol(worst_bits, &worst, sizeof(worst)), "clearing the error");
  try_every_operand<<<4096, 256>>>(activation, tw_type_bits(d_type) <= 16);
  util::check_cuda(cudaMemcpyFromSymbol(&worst, worst_bits, sizeof(worst)), "trying every operand");
  return worst;
}

}  // namespace tilewright::test
