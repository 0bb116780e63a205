// Writes a small matrix on the host, multiplies on the GPU, and looks at the result on the host.
// Kernels: f32_f32_f32_nn

#include <iostream>

#include "tilewright/util/fill.hpp"
#include "tilewright/util/norms.hpp"
#include "tilewright/util/print.hpp"
#include "tilewright/util/reference.hpp"

int main() try {
  namespace util = tilewright::util;
  tilewright::Gemm gemm;
  gemm.m = 2;
  gemm.n = 4;
  gemm.k = 3;
  gemm.a.type = TW_F32;

  const util::Operands shapes = util::operands_of(gemm);
  util::MirroredMatrix a(shapes.a.layout), b(shapes.b.layout), d(shapes.d.layout);
  a.host().at(0, 0) = 1;
  a.host().at(1, 2) = -2;
  a.sync_device();
  util::fill(b.device(), util::Distribution::sequential());
  b.sync_host();

  gemm.a = a.device().input();
  gemm.b = b.device().input();
  gemm.d = d.device().output();
  gemm.run();
  d.sync_host();

  const util::HostMatrix expected = util::host_reference_gemm(gemm);
  const double error = util::norms_of_difference(d.host(), expected).largest;
  std::cout << a.host() << "times\n" << b.host() << "is\n" << d.host();
  std::cout << "largest error: " << error << '\n';
  return error == 0 ? 0 : 1;
} catch (const tilewright::Error& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
