// A thread's index, for code that has no registers to spare.
#pragma once

namespace tilewright {

// Volatile, so that what follows from it is worked out where it is needed, and not once for all of
// a block's tiles.
__device__ inline unsigned this_thread() {
  unsigned thread;
  asm volatile("mov.u32 %0, %%tid.x;" : "=r"(thread));
  __builtin_assume(thread < 1024);
  return thread;
}

}  // namespace tilewright
