// One plan on one packed product, as bridge.py lays it out.
#pragma once

#include <cstdint>
#include <tuple>

#include "runtime/algorithms/skinny/design.hpp"
#include "tilewright/tilewright.hpp"

// Seen by Python.
#define FIT_API extern "C" __attribute__((visibility("default")))

namespace tilewright::fit {

struct Trial {
  static constexpr int32_t kAutomatic = -1;
  static constexpr int32_t kPeer = -2;
  static constexpr int32_t kPeerInF16 = -3;  // cuBLASLt has other kernels for it.

  int32_t m;
  int32_t n;
  int32_t k;
  int32_t layout;  // nn, nt, tn or tt, from 0.
  tw_type type;    // Of A and B.
  int32_t batches;
  int32_t kernel;  // For tw_kernel_at(), or one of the above.
  int32_t width;
  int32_t cluster_m;
  int32_t cluster_n;
  tw_split split;
  int32_t count;
  int32_t threads;  // These three are a skinny plan's Choice, and `count` is its parts.
  int32_t k_teams;
  int32_t stage_bytes;
  tw_raster raster;
  int32_t band;
  int32_t launches;
  float microseconds;

  [[nodiscard]] auto shape() const { return std::tuple(m, n, k, layout, type, batches); }

  [[nodiscard]] Gemm product() const {
    Gemm args;
    args.m = m;
    args.n = n;
    args.k = k;
    args.op_a = layout / 2 == 0 ? TW_OP_N : TW_OP_T;
    args.op_b = layout % 2 == 0 ? TW_OP_N : TW_OP_T;
    args.a.type = args.b.type = kernel == kPeerInF16 ? TW_F16 : type;
    args.d.type = tw_type_describe(args.a.type)->output;
    if (batches > 1) {
      args.batching = TW_BATCH_STRIDED;
      args.batch_count = batches;
      args.a.batch_stride = args.m * args.k;
      args.b.batch_stride = args.k * args.n;
      args.d.batch_stride = args.m * args.n;
    }
    args.alpha = tw_real(1);
    args.scratch = TW_SCRATCH_CALLER;
    args.workspace_bytes = size_t{256} << 20;
    return args;
  }

  [[nodiscard]] skinny::Choice choice() const { return {threads, k_teams, stage_bytes}; }

  // Nothing if the choice is not possible. No tw_plan can hold it.
  [[nodiscard]] std::optional<skinny::Design> design(const Problem& problem) const {
    const skinny::Operands operands(problem);
    const auto whole = skinny::Design::of(*built_kernels()[kernel], problem, operands, choice());
    return whole ? whole->in_parts(count, split, problem, operands) : whole;
  }

  [[nodiscard]] Plan plan() const {
    if (kernel < 0) return Plan();
    Plan wanted(tw_kernel_at(kernel));
    wanted.tile_width = width;
    wanted.cluster = {cluster_m, cluster_n, cluster_m == 0 ? 0 : 1};
    wanted.split = split;
    wanted.split_count = count;
    wanted.raster = raster;
    wanted.band_width = band;
    return wanted;
  }
};

}  // namespace tilewright::fit
