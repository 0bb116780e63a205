// The operand transform of tf32x3, which the repack helper applies: an f32 as the sum of two tf32.
#pragma once

#include <cstdint>

namespace tilewright {

// A line of a split operand has this many high parts, then their low parts, and so on.
constexpr int kSplitInterleave = 16;

struct Tf32Parts {
  uint32_t high;
  uint32_t low;
};

constexpr Tf32Parts tf32_parts_of(uint32_t bits) {
  constexpr uint32_t kSign = 0x8000'0000;
  constexpr uint32_t kExponent = 0x7f80'0000;
  constexpr uint32_t kOne = 0x3f80'0000;
  constexpr uint32_t kQuiet = 0x0040'0000;
  constexpr uint32_t kDropped = 0x1fff;
  const uint32_t magnitude = bits & ~kSign;
  // Inf goes into the low part, which is multiplied only by high parts. As a high part it would be
  // multiplied by low parts that are zero or have the other sign, and give NaN.
  if (magnitude >= kExponent) {
    return {(bits & kSign) | kOne, magnitude == kExponent ? bits : kExponent | kQuiet};
  }
  // The largest numbers are truncated, because they would round to Inf.
  const uint32_t half = magnitude + kDropped / 2 + 1 < kExponent ? kDropped / 2 + 1 : 0;
  const uint32_t high = (bits + half) & ~kDropped;
  const float rest = __builtin_bit_cast(float, bits) - __builtin_bit_cast(float, high);
  return {high, (__builtin_bit_cast(uint32_t, rest) + half) & ~kDropped};
}

}  // namespace tilewright
