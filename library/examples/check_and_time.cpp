// Multiplies random matrices, checks every element of the result on the GPU, and times the call.
// Kernels: bf16_f32_bf16_tn

#include <iostream>

#include "tilewright/util/fill.hpp"
#include "tilewright/util/gpu_timer.hpp"
#include "tilewright/util/reference.hpp"

int main() try {
  namespace util = tilewright::util;
  const int64_t size = 2048;
  const util::DeviceMatrix a({TW_BF16, size, size});
  const util::DeviceMatrix b({TW_BF16, size, size});
  const util::DeviceMatrix d({TW_BF16, size, size});
  util::fill(a, util::Distribution::normal(), /*seed=*/1);  // Rounded to the type.
  util::fill(b, util::Distribution::normal(), /*seed=*/2);

  tilewright::Gemm gemm;
  gemm.m = gemm.n = gemm.k = size;
  gemm.op_a = TW_OP_T;
  gemm.a = a.input();
  gemm.b = b.input();
  gemm.d = d.output();
  gemm.run();
  const util::Comparison comparison = util::compare_with_reference(gemm, util::Tolerance::kBounded);
  std::cout << to_string(comparison) << '\n';

  const int calls = 20;
  util::GpuTimer timer;
  timer.start();
  for (int call = 0; call < calls; ++call) gemm.run();
  timer.stop_and_wait();
  std::cout << timer.duration(calls) << " ms a call\n";
  return comparison.passed() ? 0 : 1;
} catch (const tilewright::Error& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
