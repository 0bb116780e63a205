// From a kernel's description to its index maps.
#pragma once

#include "kernels/warp/fragment_maps.hpp"
#include "kernels/warp/params.hpp"

namespace tilewright::warp {

// Under a gate, a tile's rows are those of two products, and these maps serve each of them.
struct Geometry {
  SumMap sums;
  Deal a;
  Deal b;

  // `bits` are those of an element of A and B, and `sum_bits` of the accumulator.
  static constexpr Geometry of(const tw_kernel& kernel, const Policy& policy, int bits,
                               int sum_bits, int products) {
    const Holding holding = holding_of(kernel, bits);
    const bool simt = holding == Holding::kSimt;
    const int depth = kernel.instruction.k;
    const auto operand = [&](int side, bool k_major, int pitch, int swizzle) {
      const int held_bits = simt && depth == 1 ? sum_bits : bits;
      return Operand{
          {side, kernel.tile.k}, bits, k_major, simt ? depth : 0, held_bits, pitch, swizzle};
    };
    const int m = kernel.tile.m / products;
    const int n = kernel.tile.n;
    const Operand a = operand(m, kernel.op_a != TW_OP_N, policy.a_pitch, policy.a_swizzle);
    const Operand b = operand(n, kernel.op_b == TW_OP_N, policy.b_pitch, policy.b_swizzle);
    const Position step =
        simt ? Position{8, 4} : Position{kernel.instruction.m, kernel.instruction.n};
    return {
        {{holding, true, a, m / kernel.warps.m, {step.m, depth}},
         {holding, false, b, n / kernel.warps.n, {step.n, depth}, policy.staging_columns / step.n},
         kernel.accumulator == TW_F16},
        Deal::of(a, kernel.threads),
        Deal::of(b, kernel.threads)};
  }

 private:
  static constexpr Holding holding_of(const tw_kernel& kernel, int bits) {
    if (kernel.math == TW_MATH_SIMT) return Holding::kSimt;
    if (kernel.math == TW_MATH_WMMA) return Holding::kOpaque;
    return bits == 16 && kernel.instruction.k == 4 ? Holding::kQuadPairs : Holding::kQuads;
  }
};

}  // namespace tilewright::warp
