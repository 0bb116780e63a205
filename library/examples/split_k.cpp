// A small D with a long k leaves most of the GPU idle, unless k is split among blocks.
// The library does so by itself. This sets each split by hand, with a workspace of its own.
// Kernels: bf16_f32_bf16_tn

#include <iostream>

#include "tilewright/util/fill.hpp"
#include "tilewright/util/gpu_timer.hpp"
#include "tilewright/util/reference.hpp"

int main() try {
  namespace util = tilewright::util;
  const int64_t side = 128, k = 65536;
  const util::DeviceMatrix a({TW_BF16, k, side}), b({TW_BF16, k, side}), d({TW_BF16, side, side});
  util::fill(a, util::Distribution::integers(-2, 2), /*seed=*/1);  // Their sums are exact.
  util::fill(b, util::Distribution::integers(-2, 2), /*seed=*/2);

  bool all_are_right = true;
  for (const tw_split split : {TW_SPLIT_NONE, TW_SPLIT_SERIAL, TW_SPLIT_PARALLEL}) {
    tilewright::Gemm gemm;
    gemm.m = gemm.n = side;
    gemm.k = k;
    gemm.op_a = TW_OP_T;
    gemm.a = a.input();
    gemm.b = b.input();
    gemm.d = d.output();

    tilewright::Plan wanted;  // Whatever stays zero is chosen for you.
    wanted.split = split;
    wanted.split_count = split == TW_SPLIT_NONE ? 1 : 16;
    const tilewright::Plan plan = gemm.select(wanted);
    const util::device_memory::allocation<std::byte> workspace(plan.workspace_bytes);
    gemm.workspace = workspace.get();
    gemm.workspace_bytes = workspace.bytes();

    util::fill(d, util::Distribution::constant(0));
    gemm.run(plan);
    const auto comparison = util::compare_with_reference(gemm, util::Tolerance::kExact);
    all_are_right &= comparison.passed();

    const int calls = 20;
    util::GpuTimer timer;
    timer.start();
    for (int call = 0; call < calls; ++call) gemm.run(plan);
    timer.stop();
    std::cout << tw_split_name(split) << ", " << timer.duration(calls)
              << " ms a call: " << to_string(comparison) << '\n';
  }
  return all_are_right ? 0 : 1;
} catch (const tilewright::Error& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
