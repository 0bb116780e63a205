// One plan on one packed bf16 product, as bridge.py lays it out.
#pragma once

#include <cstdint>
#include <tuple>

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
  int32_t kernel;  // For tw_kernel_at(), or one of the above.
  int32_t width;
  int32_t cluster_m;
  int32_t cluster_n;
  tw_split split;
  int32_t count;
  tw_raster raster;
  int32_t band;
  int32_t launches;
  float microseconds;

  [[nodiscard]] auto shape() const { return std::tuple(m, n, k, layout); }

  [[nodiscard]] Gemm product() const {
    Gemm args;
    args.m = m;
    args.n = n;
    args.k = k;
    args.op_a = layout / 2 == 0 ? TW_OP_N : TW_OP_T;
    args.op_b = layout % 2 == 0 ? TW_OP_N : TW_OP_T;
    args.a.type = args.b.type = args.d.type = kernel == kPeerInF16 ? TW_F16 : TW_BF16;
    args.alpha = tw_real(1);
    args.scratch = TW_SCRATCH_CALLER;
    args.workspace_bytes = size_t{256} << 20;
    return args;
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
