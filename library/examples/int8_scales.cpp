// A quantised linear layer: y = (x * x_scale) * transpose(w * w_scale) + bias, from int8 to bf16,
// with a scale for each token and for each feature.
// Kernels: s8_s32_bf16_tn_epi_fused

#include <iostream>

#include "tilewright/util/fill.hpp"
#include "tilewright/util/reference.hpp"

int main() try {
  namespace util = tilewright::util;
  const int64_t tokens = 100, features = 1024, k = 4096;
  const util::DeviceMatrix x({TW_S8, tokens, k, TW_ROW_MAJOR});
  const util::DeviceMatrix w({TW_S8, features, k, TW_ROW_MAJOR});
  const util::DeviceMatrix y({TW_BF16, tokens, features, TW_ROW_MAJOR});
  const util::DeviceMatrix x_scale({TW_F32, tokens, 1}), w_scale({TW_F32, features, 1});
  const util::DeviceMatrix bias({TW_F32, features, 1});
  util::fill(x, util::Distribution::all_of(TW_S8), /*seed=*/1);
  util::fill(w, util::Distribution::all_of(TW_S8), /*seed=*/2);
  util::fill(x_scale, util::Distribution::uniform(0.001, 0.01), /*seed=*/3);
  util::fill(w_scale, util::Distribution::uniform(0.001, 0.01), /*seed=*/4);
  util::fill(bias, util::Distribution::normal(), /*seed=*/5);

  tilewright::Gemm gemm;
  gemm.m = tokens;
  gemm.n = features;
  gemm.k = k;
  gemm.order = TW_ROW_MAJOR;
  gemm.op_b = TW_OP_T;
  gemm.a = x.input();
  gemm.b = w.input();
  gemm.d = y.output();
  gemm.a_scale = tilewright::values(static_cast<float*>(x_scale.data), TW_PER_ROW);
  gemm.b_scale = tilewright::values(static_cast<float*>(w_scale.data), TW_PER_COLUMN);
  gemm.bias = tilewright::values(static_cast<float*>(bias.data), TW_PER_COLUMN);
  gemm.run();

  const auto comparison = util::compare_with_reference(gemm, util::Tolerance::kExact);
  std::cout << to_string(comparison) << '\n';
  return comparison.passed() ? 0 : 1;
} catch (const tilewright::Error& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
