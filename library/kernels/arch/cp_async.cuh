// Asynchronous copies from global to shared memory, from sm_80.
#pragma once

#include <cstdint>

namespace tilewright::cp_async {

// Does nothing unless `wanted`. With `zeros`, it reads nothing and writes zeros. Only copies of 16
// bytes can bypass the L1 cache.
template <int kBytes>
__device__ void copy(uint32_t to, const uint8_t* from, bool wanted, bool zeros) {
  if constexpr (kBytes == 16) {
    asm volatile(
        "{ .reg .pred wanted, zeros; setp.ne.b32 wanted, %2, 0; setp.ne.b32 zeros, %3, 0;"
        "  @wanted cp.async.cg.shared.global.L2::128B [%0], [%1], 16, zeros; }" ::"r"(to),
        "l"(from), "r"(int{wanted}), "r"(int{zeros}));
  } else {
    asm volatile(
        "{ .reg .pred wanted, zeros; setp.ne.b32 wanted, %2, 0; setp.ne.b32 zeros, %3, 0;"
        "  @wanted cp.async.ca.shared.global.L2::128B [%0], [%1], %4, zeros; }" ::"r"(to),
        "l"(from), "r"(int{wanted}), "r"(int{zeros}), "n"(kBytes));
  }
}

// Reads only the first `bytes`, and writes zeros for the rest.
template <int kBytes>
__device__ void copy_first(uint32_t to, const uint8_t* from, int bytes) {
  asm volatile("cp.async.ca.shared.global [%0], [%1], %2, %3;" ::"r"(to), "l"(from), "n"(kBytes),
               "r"(bytes));
}

// The same for a vector of 16 bytes that is read only once, and so bypasses the L1 cache.
__device__ inline void stream_first(uint32_t to, const uint8_t* from, int bytes) {
  asm volatile("cp.async.cg.shared.global.L2::128B [%0], [%1], 16, %2;" ::"r"(to), "l"(from),
               "r"(bytes));
}

// Writes a zero, and reads nothing, unless the word `exists`.
__device__ inline void copy_word(uint32_t to, const void* from, bool exists) {
  asm volatile(
      "{ .reg .pred beyond;\n"
      "  setp.eq.u32 beyond, %2, 0;\n"
      "  cp.async.ca.shared.global [%0], [%1], 4, beyond; }" ::"r"(to),
      "l"(from), "r"(uint32_t{exists})
      : "memory");
}

// The same for word `index` of `count`, with the comparison inside the asm.
__device__ inline void copy_word(uint32_t to, const void* from, int index, int count) {
  asm volatile(
      "{ .reg .pred beyond;\n"
      "  setp.ge.s32 beyond, %2, %3;\n"
      "  cp.async.ca.shared.global [%0], [%1], 4, beyond; }" ::"r"(to),
      "l"(from), "r"(index), "r"(count)
      : "memory");
}

__device__ inline void commit() { asm volatile("cp.async.commit_group;"); }

// Waits until at most this many of the thread's latest groups are pending.
template <int kPending>
__device__ void wait() {
  asm volatile("cp.async.wait_group %0;" ::"n"(kPending) : "memory");
}

__device__ inline void wait_all() { asm volatile("cp.async.wait_all;" ::: "memory"); }

}  // namespace tilewright::cp_async
