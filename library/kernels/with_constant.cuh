// Only constants can index registers.
#pragma once

#include <type_traits>

namespace tilewright {

// Calls `visit` with a constant equal to `index`. A loop in its place would be folded back into a
// variable index.
template <int kEnd, int kBegin = 0, class Visit>
__device__ __forceinline__ void with_constant(int index, Visit visit) {
  constexpr int kMiddle = (kBegin + kEnd) / 2;
  if constexpr (kMiddle == kBegin) {
    visit(std::integral_constant<int, kBegin>{});
  } else if (index < kMiddle) {
    with_constant<kMiddle, kBegin>(index, visit);
  } else {
    with_constant<kEnd, kMiddle>(index, visit);
  }
}

// Makes the compiler take a value as changed, here and no earlier or later.
__device__ inline void pin(float& value) { asm volatile("" : "+f"(value)); }
__device__ inline void pin(int& value) { asm volatile("" : "+r"(value)); }

}  // namespace tilewright
