// Moves the steps of A or B into shared memory with cp.async, from sm_80.
#pragma once

#include "kernels/warp/pieces.cuh"

namespace tilewright::warp {

template <Deal kDealt>
class AsyncLoader {
 public:
  __device__ explicit AsyncLoader(const Pieces<kDealt>& pieces)
      : pieces_(pieces), regular_(pieces.template are_regular<kVectorBytes>()) {}

  // An edge may cut pieces of narrow elements. Such a step is copied here, with care.
  __device__ void start(uint32_t stage, int k_left) {
    const bool whole = kWide || (regular_ && k_left >= kDealt.operand.extent.k);
    walk_ = {pieces_, stage};
    k_left_ = k_left;
    side_room_ = whole ? pieces_.side_room : 0;
    // This runs once at most. As an `if`, ptxas would predicate it, and issue it at every step.
#pragma unroll 1
    for (int left = whole ? 0 : k_left; left > 0; left = opaque(0) - left) {
      copy_carefully(stage, left);
    }
  }

  // Any other is copied in parts, between the warp's instructions. Beyond the side's edge a stage
  // may keep stale values, whose sums are never stored. Only k's edge needs zeros.
  __device__ void carry_on(int part, int parts) {
#pragma unroll
    for (int i = 0; i < kCount; ++i) {
      if (i * parts / kCount != part) continue;
      copy(walk_.destination(i), walk_.source(i),
           kWide ? pieces_.exists(i) : pieces_.starts_within(side_room_, i),
           kWide && !pieces_.is_inside(i, k_left_));
    }
  }

  __device__ void finish(uint32_t /*stage*/) { pieces_.advance(); }

 private:
  using Walk = typename Pieces<kDealt>::Walk;
  static constexpr int kCount = kDealt.count();
  static constexpr int kBytes = kDealt.piece_bytes();
  static constexpr int kBits = kDealt.operand.bits;
  static constexpr bool kWide = kDealt.operand.is_wide();

  // With `zeros`, nothing is read. Only whole vectors can pass the L1 cache by.
  static __device__ void copy(uint32_t to, const uint8_t* from, bool wanted, bool zeros) {
    if constexpr (kBytes == kVectorBytes) {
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

  __device__ void copy_carefully(uint32_t stage, int k_left) const {
    const Pieces<kDealt> pieces = pieces_.afresh(k_left);
    Walk walk(pieces, stage);
#pragma unroll 1
    for (int i = 0; i < kCount && pieces.exists(i); ++i) {
      const int count = min(max(pieces.room(i, k_left), 0), kDealt.piece);
      const uint32_t to = walk.destination(i);
      const uint8_t* from = walk.source(i);
      // cp.async reads whole bytes. And however few it is asked for, compute-sanitizer wants the
      // whole piece to lie in the buffer, which is certain only if another line follows.
      if (count * kBits % 8 != 0 || count == 0 ||
          (count < kDealt.piece && pieces.is_on_last_line(i, k_left))) {
        *in_shared<Words<kBytes>>(to) = gather<kBytes, kBits>(from, count);
        continue;
      }
      asm volatile("cp.async.ca.shared.global [%0], [%1], %2, %3;" ::"r"(to), "l"(from),
                   "n"(kBytes), "r"(count * kBits >> 3));
    }
  }

  Pieces<kDealt> pieces_;
  bool regular_;
  Walk walk_{};  // These three are of the step that was started.
  int k_left_ = 0;
  int side_room_ = 0;
};

__device__ inline void commit_copies() { asm volatile("cp.async.commit_group;"); }

// Until no more than this many of the thread's last commits are pending.
template <int kPending>
__device__ void await_copies() {
  asm volatile("cp.async.wait_group %0;" ::"n"(kPending) : "memory");
}

}  // namespace tilewright::warp
