// Programmatic dependent launch: from sm_90, a kernel may start while the previous one still runs.
#pragma once

namespace tilewright {

// Every thread must call this before it reads or writes global memory.
__device__ inline void await_previous_kernel() {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.wait;" ::: "memory");
#endif
}

// Once a thread of every block has called this, the next kernel may set up wherever there is room.
__device__ inline void release_next_kernel() {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.launch_dependents;");
#endif
}

}  // namespace tilewright
