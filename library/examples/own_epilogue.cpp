// y = leaky_relu(x * transpose(w)) + residual in one kernel, by the formula in own_epilogue.py.
// Kernels: bf16_f32_bf16_tn_epi_leaky_residual, with --manifest library/examples/own_epilogue.py

#include <iostream>

#include "tilewright/util/fill.hpp"
#include "tilewright/util/reference.hpp"

int main() try {
  namespace util = tilewright::util;
  const int64_t tokens = 200, features = 512, k = 256;
  const util::DeviceMatrix x({TW_BF16, tokens, k, TW_ROW_MAJOR});
  const util::DeviceMatrix w({TW_BF16, features, k, TW_ROW_MAJOR});
  const util::DeviceMatrix y({TW_BF16, tokens, features, TW_ROW_MAJOR});
  const util::DeviceMatrix residual({TW_F32, tokens, features, TW_ROW_MAJOR});
  util::fill(x, util::Distribution::normal(), /*seed=*/1);
  util::fill(w, util::Distribution::normal(), /*seed=*/2);
  util::fill(residual, util::Distribution::normal(), /*seed=*/3);

  const tw_input inputs[] = {
      {"slope", {}, 0.125},
      {"residual", tilewright::values(static_cast<float*>(residual.data)), 0}};
  tilewright::Gemm gemm;
  gemm.m = tokens;
  gemm.n = features;
  gemm.k = k;
  gemm.order = TW_ROW_MAJOR;
  gemm.op_b = TW_OP_T;
  gemm.a = x.input();
  gemm.b = w.input();
  gemm.d = y.output();
  gemm.epilogue = "leaky_residual";
  gemm.inputs = inputs;
  gemm.input_count = std::size(inputs);
  gemm.run();

  // The reference reads the formula from the library.
  const auto comparison = util::compare_with_reference(gemm, util::Tolerance::kBounded);
  std::cout << to_string(comparison) << '\n';
  return comparison.passed() ? 0 : 1;
} catch (const tilewright::Error& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
