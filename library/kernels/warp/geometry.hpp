// From a kernel's description to its index maps.
#pragma once

#include "kernels/warp/fragment_maps.hpp"
#include "kernels/warp/params.hpp"

namespace tilewright::warp {

struct ElementBits {
  int a;
  int b;
  int accumulator;
};

// Under a gate, a tile's rows are those of two products, and these maps serve each of them.
struct Geometry {
  AccumulatorMap accumulators;
  ThreadMap a;
  ThreadMap b;

  static constexpr Geometry of(const tw_kernel& kernel, const Policy& policy, ElementBits bits,
                               int products) {
    const LaneLayout layout = layout_of(kernel, bits.a);
    const bool simt = layout == LaneLayout::kSimt;
    const int depth = kernel.instruction.k;
    const auto operand = [&](int side, int own_bits, bool k_major, int pitch, int swizzle) {
      const int held_bits = simt && depth == 1 ? bits.accumulator : own_bits;
      return Operand{
          {side, kernel.tile.k}, own_bits, k_major, simt ? depth : 0, held_bits, pitch, swizzle};
    };
    const int m = kernel.tile.m / products;
    const int n = kernel.tile.n;
    const Operand a = operand(m, bits.a, kernel.op_a != TW_OP_N, policy.a_pitch, policy.a_swizzle);
    const Operand b = operand(n, bits.b, kernel.op_b == TW_OP_N, policy.b_pitch, policy.b_swizzle);
    const Position shape =
        simt ? Position{8, 4} : Position{kernel.instruction.m, kernel.instruction.n};
    return {
        {{layout, true, a, m / kernel.warps.m, {shape.m, depth}},
         {layout, false, b, n / kernel.warps.n, {shape.n, depth}, policy.staging_columns / shape.n},
         kernel.accumulator == TW_F16},
        ThreadMap::of(a, kernel.threads),
        ThreadMap::of(b, kernel.threads)};
  }

 private:
  static constexpr LaneLayout layout_of(const tw_kernel& kernel, int bits) {
    if (kernel.math == TW_MATH_SIMT) return LaneLayout::kSimt;
    if (kernel.math == TW_MATH_WMMA) return LaneLayout::kOpaque;
    return bits == 16 && kernel.instruction.k == 4 ? LaneLayout::kQuadPairs : LaneLayout::kQuads;
  }
};

}  // namespace tilewright::warp
