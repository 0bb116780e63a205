// Multiplies random matrices, checks every element of the result on the GPU, and times the call.

#include <iostream>

#include "tilewright/util/fill.hpp"
#include "tilewright/util/gpu_timer.hpp"
#include "tilewright/util/reference.hpp"

int main() try {
  namespace util = tilewright::util;
  const tw_kernel& kernel = *tw_kernel_at(0);  // Any build serves the types of its first kernel.
  const int64_t size = 2048;
  const util::DeviceMatrix a({kernel.a_type, size, size});
  const util::DeviceMatrix b({kernel.b_type, size, size});
  const util::DeviceMatrix d({kernel.d_type, size, size});
  util::fill(a, util::Distribution::normal(), /*seed=*/1);  // Rounded to the type, even to bits.
  util::fill(b, util::Distribution::normal(), /*seed=*/2);

  tilewright::Gemm gemm;
  gemm.m = gemm.n = gemm.k = size;
  gemm.op_a = kernel.op_a;
  gemm.op_b = kernel.op_b;
  gemm.accumulator = kernel.accumulator;
  gemm.arithmetic = kernel.arithmetic;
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
