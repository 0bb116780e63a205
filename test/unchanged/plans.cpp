// Prints the plans and launches of many calls on a made-up H100, for plans.sh to compare.
#include <cstdio>
#include <random>
#include <utility>

#include "sanitized/made_up_gpus.hpp"
#include "tilewright/tilewright.hpp"

namespace tilewright::test {
namespace {

constexpr int kCalls = 20'000;

class Calls {
 public:
  // One that a kernel of the build serves, with sides of every order of magnitude.
  Gemm next() {
    const tw_kernel& kernel = *tw_kernel_at(below(tw_kernel_count()));
    Gemm args;
    args.m = side();
    args.n = side();
    args.k = one_in(8) ? 16 * side() : side();
    args.op_a = kernel.op_a;
    args.op_b = kernel.op_b;
    args.accumulator = kernel.accumulator;
    args.arithmetic = kernel.arithmetic;
    args.a = {address(1), kernel.a_type, 0, 0};
    args.b = {address(2), kernel.b_type, 0, 0};
    args.c = {address(3), kernel.d_type, 0, 0};
    args.d = {address(4), kernel.d_type, 0, 0};
    if (one_in(4)) args.beta = tw_real(1);
    if (one_in(16)) args.alpha = tw_real(0);
    if (one_in(16)) args.sm_limit = 1 + below(100);
    if (one_in(16)) args.determinism = TW_BATCH_INVARIANT;
    if (one_in(4)) {
      args.workspace = address(5);
      args.workspace_bytes = size_t{1} << (18 + below(12));
    }
    if (one_in(8)) args.a.data = static_cast<const char*>(args.a.data) + 16;
    add_variants(args, kernel);
    if (kernel.grouped == 0 && !kernel.epilogue && !args.a_scale.data && one_in(4)) {
      args.order = TW_ROW_MAJOR;
      std::swap(args.m, args.n);
      std::swap(args.a, args.b);
      std::swap(args.op_a, args.op_b);
    }
    return args;
  }

 private:
  void add_variants(Gemm& args, const tw_kernel& kernel) {
    if (kernel.grouped != 0) {
      args.groups = {TW_OPERAND_A, 1 + below(128), static_cast<const int32_t*>(address(6))};
      args.a.batch_stride = args.m * args.k;
    } else if (one_in(8)) {
      args.batching = TW_BATCH_STRIDED;
      args.batch_count = 1 + below(16);
      args.b.batch_stride = args.k * args.n;
      args.c.batch_stride = args.d.batch_stride = args.m * args.n;
    }
    if (kernel.arithmetic == TW_ARITHMETIC_BLOCKSCALE) {
      args.a_scale = {address(7), TW_F32, TW_PER_128X128, 0, 0, 0};
      args.b_scale = {address(8), TW_F32, TW_PER_1X128, 0, 0, 0};
    }
    if (kernel.epilogue && kernel.epilogue == tw_epilogue_find("gated")) {
      args.gate = {TW_OPERAND_A, address(9), args.a_scale.data ? address(10) : nullptr, nullptr};
      args.beta = {};
    } else if (kernel.epilogue && one_in(2)) {
      args.bias = {address(11), TW_F32, TW_PER_ROW, 0, 0, 0};
    }
  }

  static void* address(uintptr_t place) { return reinterpret_cast<void*>(place << 52); }
  int below(size_t limit) { return static_cast<int>(engine_() % limit); }
  bool one_in(int count) { return below(count) == 0; }

  int64_t side() {
    const int64_t unit = one_in(2) ? 64 : 1;
    return ((1 + below(size_t{2} << below(15))) + unit - 1) / unit * unit;
  }

  std::mt19937 engine_{1};  // NOLINT(bugprone-random-generator-seed): both builds get these calls.
};

void print(const Gemm& args) {
  std::printf("%ldx%ldx%ld: ", args.m, args.n, args.k);
  Plan plan;
  if (tw_select(&args, nullptr, &plan) == TW_SUCCESS) {
    std::printf("%s width %d cluster %dx%d %s %d raster %d/%d scratch %zu;",
                plan.kernel ? plan.kernel->name : "none", plan.tile_width, plan.cluster.m,
                plan.cluster.n, tw_split_name(plan.split), plan.split_count, plan.raster,
                plan.band_width, plan.workspace_bytes);
  }
  int64_t launches = 0;
  int64_t blocks = 0;
  on_launch = [&](const Launch& launch) {
    ++launches;
    blocks += launch.blocks;
    return cudaSuccess;
  };
  const tw_status status = tw_gemm(&args);
  std::printf(" %s, %ld launches of %ld blocks\n", tw_status_name(status), launches, blocks);
}

}  // namespace
}  // namespace tilewright::test

int main() {
  tilewright::test::Calls calls;
  for (int i = 0; i < tilewright::test::kCalls; ++i) tilewright::test::print(calls.next());
}
