// The wgmma instructions whose result is promoted, that is, added to f32 accumulators, in one go.
#pragma once

#include "kernels/transform/tf32_split.hpp"

namespace tilewright::wgmma {

// Where one instruction's A and B start along k, in a stage.
struct MmaOffsets {
  int of_a;
  int of_b;
};

// A promotion interval covers 128 bytes of each line. It is the same in every kernel, so that the
// bits of a result do not depend on the tile.
struct PromotionInterval {
  int instruction_k;
  bool of_tf32_parts;  // The operands have been split, for tf32x3.

  [[nodiscard]] constexpr int depth() const { return 4 * instruction_k; }
  [[nodiscard]] constexpr int products() const { return of_tf32_parts ? 6 : 4; }

  // The tensor cores truncate as they accumulate, so the products with a low part come first, while
  // the accumulators are still small.
  [[nodiscard]] constexpr MmaOffsets product(int index) const {
    if (!of_tf32_parts) return {index * instruction_k, index * instruction_k};
    const int high = index % 2 * instruction_k;
    const int low = high + kSplitInterleave;
    return {index / 2 == 0 ? low : high, index / 2 == 1 ? low : high};
  }
};

}  // namespace tilewright::wgmma
