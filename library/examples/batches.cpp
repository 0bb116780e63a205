// Many products in one call: matrices at a fixed stride, and then the same through pointers.
// Kernels: bf16_f32_bf16_tn

#include <iostream>

#include "tilewright/util/fill.hpp"
#include "tilewright/util/reference.hpp"

int main() try {
  namespace util = tilewright::util;
  const int64_t m = 96, n = 80, k = 64, count = 12;
  const util::DeviceMatrix a({TW_BF16, k, m, TW_COLUMN_MAJOR, k, count, /*batch_stride=*/k * m});
  const util::DeviceMatrix b({TW_BF16, k, n, TW_COLUMN_MAJOR, k, count, /*batch_stride=*/k * n});
  const util::DeviceMatrix d({TW_BF16, m, n, TW_COLUMN_MAJOR, m, count, /*batch_stride=*/m * n});
  util::fill(a, util::Distribution::normal(), /*seed=*/1);
  util::fill(b, util::Distribution::normal(), /*seed=*/2);

  tilewright::Gemm gemm;
  gemm.m = m;
  gemm.n = n;
  gemm.k = k;
  gemm.op_a = TW_OP_T;
  gemm.batch_count = count;
  const auto run_and_check = [&](const char* title) {
    util::fill(d, util::Distribution::constant(0));
    gemm.run();
    const auto comparison = util::compare_with_reference(gemm, util::Tolerance::kBounded);
    std::cout << title << ": " << to_string(comparison) << '\n';
    return comparison.passed();
  };

  gemm.batching = TW_BATCH_STRIDED;
  gemm.a = a.input();  // With its batch_stride. One of 0 would give every product the same A.
  gemm.b = b.input();
  gemm.d = d.output();
  const bool strided_is_right = run_and_check("strided");

  const auto a_list = pointers_to(a), b_list = pointers_to(b), d_list = pointers_to(d);
  gemm.batching = TW_BATCH_POINTERS;
  gemm.a = {static_cast<void*>(a_list.get()), TW_BF16, /*ld=*/k, /*batch_stride=*/0};
  gemm.b = {static_cast<void*>(b_list.get()), TW_BF16, /*ld=*/k, /*batch_stride=*/0};
  gemm.d = {static_cast<void*>(d_list.get()), TW_BF16, /*ld=*/m, /*batch_stride=*/0};
  return run_and_check("pointers") && strided_is_right ? 0 : 1;
} catch (const tilewright::Error& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
