// The two layers of GPT-2's feed-forward block, for tune_model.sh to record.
// Kernels: bf16_f32_bf16_tn_epi_fused

#include <iostream>

#include "tilewright/util/fill.hpp"
#include "tilewright/util/reference.hpp"

namespace util = tilewright::util;

// Runs y = activation(x * transpose(w)) with random weights, and tells whether y is right.
static bool layer(const util::MatrixView& x, const util::MatrixView& y, tw_activation activation) {
  tilewright::Gemm gemm;
  gemm.m = x.layout.rows;
  gemm.n = y.layout.columns;
  gemm.k = x.layout.columns;
  const util::DeviceMatrix w({TW_BF16, gemm.n, gemm.k, TW_ROW_MAJOR});
  util::fill(w, util::Distribution::normal(0, 0.02), /*seed=*/gemm.k);
  gemm.order = TW_ROW_MAJOR;
  gemm.op_b = TW_OP_T;
  gemm.a = x.input();
  gemm.b = w.input();
  gemm.d = y.output();
  gemm.activation = activation;
  gemm.run();
  return util::compare_with_reference(gemm, util::Tolerance::kBounded).passed();
}

int main() try {
  const int64_t tokens = 128, width = 768;
  const util::DeviceMatrix x({TW_BF16, tokens, width, TW_ROW_MAJOR});
  const util::DeviceMatrix hidden({TW_BF16, tokens, 4 * width, TW_ROW_MAJOR});
  util::fill(x, util::Distribution::normal());
  const bool right = layer(x, hidden, TW_GELU_TANH) && layer(hidden, x, TW_ACTIVATION_NONE);
  std::cout << "the model is " << (right ? "right" : "wrong") << ", with a library of "
            << tw_kernel_count() << " kernels\n";
  return right ? 0 : 1;
} catch (const tilewright::Error& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
