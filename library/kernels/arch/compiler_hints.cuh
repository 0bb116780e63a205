// Ways to steer what the compiler keeps in registers, and where it computes it.
#pragma once

#include <type_traits>

namespace tilewright {

// threadIdx.x, read by a volatile instruction. Values derived from it are then recomputed where
// they are used, instead of occupying registers for all of a block's tiles.
__device__ inline unsigned this_thread() {
  unsigned thread;
  asm volatile("mov.u32 %0, %%tid.x;" : "=r"(thread));
  __builtin_assume(thread < 1024);
  return thread;
}

// Calls `visit` with a compile-time constant equal to `index`, because only constants can index
// registers. The compiler would fold an unrolled loop back into a variable index.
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

// Makes the compiler assume that a value changes at exactly this point.
__device__ inline void pin(float& value) { asm volatile("" : "+f"(value)); }
__device__ inline void pin(int& value) { asm volatile("" : "+r"(value)); }

// Hides where a value came from. The compiler would otherwise hoist parts of the arithmetic that
// uses it, and keep their results in registers through a mainloop that has none to spare.
template <class T>
__device__ T opaque(T value) {
  if constexpr (sizeof(T) == 8) {  // NOLINT(bugprone-branch-clone): it does not read an asm.
    asm volatile("" : "+l"(value));
  } else {
    asm volatile("" : "+r"(value));
  }
  return value;
}

// For a pointer whose origin the compiler has lost, so that it would emit generic accesses.
template <class T>
__device__ T* in_global(T* pointer) {
  __builtin_assume(__isGlobal(pointer));
  return pointer;
}

// Lane 0's value. The shuffle shows the compiler that the warp agrees, so it can use a uniform
// register.
template <class T>
__device__ T warp_uniform(T value) {
  return __shfl_sync(~0U, value, 0);
}

}  // namespace tilewright
