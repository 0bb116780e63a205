// What a kernel's description says about the products that it serves.
#pragma once

#include <string_view>

#include "tilewright/tilewright.h"

namespace tilewright::test {

inline bool has_epilogue(const tw_kernel& kernel) { return kernel.epilogue != nullptr; }

inline bool has_formula(const tw_kernel& kernel) {
  return has_epilogue(kernel) && kernel.epilogue->formula != nullptr;
}

// Whether it takes the steps of the standard epilogue.
inline bool has_steps(const tw_kernel& kernel) {
  return has_epilogue(kernel) && !has_formula(kernel);
}

inline bool is_gated(const tw_kernel& kernel) {
  return has_steps(kernel) && std::string_view(kernel.epilogue->name) == "gated";
}

inline bool is_fused(const tw_kernel& kernel) { return has_steps(kernel) && !is_gated(kernel); }

inline bool is_skinny(const tw_kernel& kernel) { return kernel.algorithm == TW_ALGORITHM_SKINNY; }

inline bool is_tiled(const tw_kernel& kernel) { return !is_skinny(kernel); }

inline bool is_grouped(const tw_kernel& kernel) { return kernel.grouped != 0; }

inline bool has_block_scales(const tw_kernel& kernel) {
  return kernel.arithmetic == TW_ARITHMETIC_BLOCKSCALE;
}

inline bool has_variants(const tw_kernel& kernel) {
  return has_epilogue(kernel) || is_grouped(kernel) || has_block_scales(kernel);
}

inline bool serves_plain_products(const tw_kernel& kernel) {
  return (!has_epilogue(kernel) || is_fused(kernel)) && !is_grouped(kernel) &&
         !has_block_scales(kernel);
}

// What the sizes of cases are measured in. A skinny kernel's own tile is only a thread's or a
// warp's, so it gets one of the size that its blocks often have.
inline tw_shape tile_of(const tw_kernel& kernel) {
  return is_skinny(kernel) ? tw_shape{64, 32, 64} : kernel.tile;
}

// Whether its algorithm has the mode. The kernel may still be unable to split in a cluster.
inline bool has_split(const tw_kernel& kernel, tw_split mode) {
  return !is_skinny(kernel) || (mode != TW_SPLIT_SERIAL && mode != TW_SPLIT_STREAM);
}

// Of its splits that need scratch memory, one with counters if it has any.
inline tw_split split_in_scratch(const tw_kernel& kernel) {
  return is_skinny(kernel) ? TW_SPLIT_PARALLEL : TW_SPLIT_SERIAL;
}

// Whether some kernels of its family split in this way.
inline bool family_has_split(const tw_kernel& kernel, tw_split mode) {
  if (mode != TW_SPLIT_CLUSTER) return has_split(kernel, mode);
  return kernel.math == TW_MATH_WGMMA || is_skinny(kernel);
}

// A skinny kernel from sm_90; or a wgmma kernel with no groups and no cluster of its own, whose
// stages can hold a tile's sums.
inline bool must_split_in_cluster(const tw_kernel& kernel) {
  if (is_skinny(kernel)) return kernel.target >= 90;
  const auto [m, n, k] = kernel.tile;
  const int stage_bits = k * (m * tw_type_bits(kernel.a_type) + n * tw_type_bits(kernel.b_type));
  return kernel.math == TW_MATH_WGMMA && kernel.cluster.m * kernel.cluster.n == 1 &&
         !is_grouped(kernel) && m * n * 32 <= kernel.stages * stage_bits;
}

// The rows of a tile that go to one row of D.
inline int rows_per_feature(const tw_kernel& kernel) { return is_gated(kernel) ? 2 : 1; }

}  // namespace tilewright::test
