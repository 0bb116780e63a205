// Moves the steps of A or B into shared memory with cp.async, from sm_80.
#pragma once

#include "kernels/warp/pieces.cuh"

namespace tilewright::warp {

template <Deal kDealt, int kAlignment>
class AsyncLoader {
 public:
  __device__ explicit AsyncLoader(const Pieces<kDealt>& pieces) : pieces_(pieces) {}

  // Loads nothing yet. Beyond the side's edge, a stage may keep stale values.
  __device__ void start(uint32_t stage, bool plain) {
    walk_ = {pieces_, stage};
    room_ = plain ? pieces_.side_room : 0;
  }

  __device__ void load_carefully(uint32_t stage, int k_left) const {
    constexpr int kSize = Pieces<kCareful>::kBytes;
    const Pieces<kCareful> pieces = pieces_.template dealt_afresh<kCareful>(k_left);
    typename Pieces<kCareful>::Walk walk(pieces, stage);
    // Wide types may take this path at every step. Others need it only at the edges.
#pragma unroll(kBits < 32 ? 1 : Pieces<kCareful>::kCount)
    for (int i = 0; i < Pieces<kCareful>::kCount; ++i) {
      if (!pieces.exists(i)) continue;
      const int count = pieces.inside(i, k_left);
      const uint32_t to = walk.destination(i);
      const uint8_t* from = walk.source(i);
      if (kBits < 8 && count * kBits % 8 != 0) {  // k ends within a byte.
        *in_shared<Words<kSize>>(to) = gather<kSize, kBits>(from, count);
      } else {
        asm volatile("cp.async.ca.shared.global [%0], [%1], %2, %3;" ::"r"(to),
                     "l"(from), "n"(kSize), "r"(count * kBits >> 3));
      }
    }
  }

  __device__ void carry_on(int part, int parts) {
    constexpr int kCount = Pieces<kDealt>::kCount;
#pragma unroll
    for (int i = 0; i < kCount; ++i) {
      if (i * parts / kCount != part) continue;
      copy_if(pieces_.starts_within(room_, i), walk_.destination(i), walk_.source(i));
    }
  }

  __device__ void finish(uint32_t /*stage*/) { pieces_.advance(); }

  [[nodiscard]] __device__ bool is_regular() const {
    return pieces_.template are_regular<kAlignment>();
  }

 private:
  static constexpr int kBits = kDealt.operand.bits;
  static constexpr int kBytes = kDealt.piece_bytes();
  static constexpr Deal kCareful = Deal::of(kDealt.operand, kDealt.threads, 8 * kAlignment / kBits);

  // Only whole vectors can pass the L1 cache by.
  static __device__ void copy_if(bool wanted, uint32_t to, const uint8_t* from) {
    if constexpr (kBytes == kVectorBytes) {
      asm volatile(
          "{ .reg .pred p; setp.ne.b32 p, %2, 0;"
          "  @p cp.async.cg.shared.global.L2::128B [%0], [%1], 16; }" ::"r"(to),
          "l"(from), "r"(int{wanted}));
    } else {
      asm volatile(
          "{ .reg .pred p; setp.ne.b32 p, %2, 0;"
          "  @p cp.async.ca.shared.global.L2::128B [%0], [%1], %3; }" ::"r"(to),
          "l"(from), "r"(int{wanted}), "n"(kBytes));
    }
  }

  Pieces<kDealt> pieces_;
  typename Pieces<kDealt>::Walk walk_;
  int room_ = 0;
};

__device__ inline void commit_copies() { asm volatile("cp.async.commit_group;"); }

// Until no more than this many of the thread's last commits are pending.
template <int kPending>
__device__ void await_copies() {
  asm volatile("cp.async.wait_group %0;" ::"n"(kPending) : "memory");
}

}  // namespace tilewright::warp
