// A thread's part in bringing one operand's tile to a stage, where TMA cannot address the operand.
#pragma once

#include "kernels/unaligned_vectors.cuh"
#include "kernels/wgmma/layout.hpp"
#include "kernels/wgmma/params.hpp"

namespace tilewright::wgmma {

// Where a tile starts in its operand, and where the tile or the operand ends.
struct Window {
  int side;
  int side_end;
  int k;
  int k_end;
  int batch;
};

// The units of a tile that a thread moves in one round. Neighbouring threads take neighbouring
// units, and a thread's own are so many lines apart that both the misalignment and the swizzle
// repeat.
template <OperandTile kTile, int kUnitBytes, int kMostInRound>
class Units {
  static constexpr bool kKMajor = kTile.k_major;
  static constexpr int kElementBytes = kTile.element_bytes;
  static constexpr int kLength = kTile.line_length();
  static constexpr int kLines = kTile.panels().rows;
  static constexpr int kSwizzle = kTile.swizzle;
  static constexpr int kDepth = kTile.depth;
  static constexpr int kInLine = kLength * kElementBytes / kUnitBytes;
  static constexpr int kRepeat = kElementBytes == 1 ? 16 : 8;
  static constexpr int kApart =
      kRepeat * (kRepeat * kInLine < kGroupThreads ? kGroupThreads / (kRepeat * kInLine) : 1);
  static_assert(kApart * kElementBytes % kVectorBytes == 0);
  static constexpr int kRoundsAcross = ceil_div(kApart * kInLine, kGroupThreads);
  static constexpr int kRoundsDown = ceil_div(kLines, kApart* kMostInRound);

 public:
  static constexpr int kRounds = kRoundsAcross * kRoundsDown;
  static constexpr int kCount = ceil_div(kLines, kApart* kRoundsDown);

  __device__ Units(const Source& source, const Window& window, uint32_t round)
      : stride(kApart * source.bytes.ld),
        to_next_step(kDepth * (kKMajor ? kElementBytes : source.bytes.ld)) {
    const auto [side, side_end, k, k_end, batch] = window;
    const uint32_t thread = threadIdx.x;
    __builtin_assume(thread < kGroupThreads);
    const uint32_t place = thread + round % kRoundsAcross * kGroupThreads;
    byte_ = static_cast<int>(place % kInLine * kUnitBytes);
    line_ = place < kApart * kInLine
                ? static_cast<int>(place / kInLine + round / kRoundsAcross * kCount * kApart)
                : kLines;
    const int lines = lesser(kKMajor ? side_end - side : k_end - k, kLines);
    first = source.bytes.at<uint8_t>(int64_t{kKMajor ? k : side} * kElementBytes + byte_,
                                     (kKMajor ? side : k) + line_, batch);
    existing = (lines - line_ + kApart - 1) / kApart;
    bytes = lesser(kKMajor ? k_end - k : side_end - side, kLength) * kElementBytes - byte_;
  }

  [[nodiscard]] __device__ bool in_tile(int unit) const { return line_ + unit * kApart < kLines; }

  [[nodiscard]] __device__ uint32_t offset_in_tile(int unit) const {
    constexpr Panels kPanels = kTile.panels();
    return kPanels.offset(byte_, line_) + unit * kApart * kSwizzle;
  }

  const uint8_t* first;
  int64_t stride;
  int64_t to_next_step;
  int existing;  // Units whose line is in the operand; may be negative.
  int bytes;     // From each unit to the end of its line; may be negative.

 private:
  int byte_;
  int line_;  // Beyond the tile, if the thread has nothing to do in this round.
};

// Asks the L2 cache for all of a window, and for nothing beyond it.
template <OperandTile kTile>
__device__ void prefetch_window(const Source& source, const Window& window) {
  constexpr bool kKMajor = kTile.k_major;
  constexpr int kElementBytes = kTile.element_bytes;
  constexpr int kRequestBytes = 128;
  const auto [side, side_end, k, k_end, batch] = window;
  const int bytes = (kKMajor ? k_end - k : side_end - side) * kElementBytes;
#pragma unroll 1
  for (int line = (kKMajor ? side : k) + static_cast<int>(threadIdx.x);
       line < (kKMajor ? side_end : k_end); line += kGroupThreads) {
    const auto* first =
        source.bytes.at<uint8_t>(int64_t{kKMajor ? k : side} * kElementBytes, line, batch);
#pragma unroll 1
    for (int byte = 0; byte < bytes + kRequestBytes - 1; byte += kRequestBytes) {
      prefetch_to_l2(first + lesser(byte, bytes - 1));
    }
  }
}

// One round of reads through registers, which suits any alignment.
template <OperandTile kTile, int kInFlight>
class Reads {
  using Vectors = Units<kTile, kVectorBytes, kInFlight>;

 public:
  static constexpr int kRounds = Vectors::kRounds;

  __device__ Reads(const Source& source, const Window& window, uint32_t round)
      : units_(source, window, round) {
    vectors_.start(source, units_.first, units_.stride, units_.existing, units_.bytes);
  }

  __device__ void prefetch_next_step() const {
    vectors_.prefetch(units_.to_next_step, units_.existing);
  }

  template <bool kRoundsToTf32>
  __device__ void deposit(uint32_t tile) const {
    vectors_.finish([&](int i, uint4 vector) {
      if (!units_.in_tile(i)) return;
      if constexpr (kRoundsToTf32) {
        vector = {as_tf32(vector.x), as_tf32(vector.y), as_tf32(vector.z), as_tf32(vector.w)};
      }
      *static_cast<uint4*>(__cvta_shared_to_generic(tile + units_.offset_in_tile(i))) = vector;
    });
  }

 private:
  // As TMA rounds, so that a result does not depend on who loaded its operands.
  static __device__ uint32_t as_tf32(uint32_t bits) {
    asm("cvt.rn.tf32.f32 %0, %1;" : "=r"(bits) : "f"(__uint_as_float(bits)));
    return bits;
  }

  Vectors units_;
  UnalignedVectors<Vectors::kCount> vectors_;
};

// Starts copies that bypass the registers, so that many steps can be in flight. Every line must be
// whole, aligned words. What lies beyond the operand is not read, and arrives as zeros.
template <OperandTile kTile>
__device__ void start_word_copies(const Source& source, const Window& window, uint32_t tile) {
  using Words = Units<kTile, kWordBytes, 16>;
#pragma unroll
  for (int round = 0; round < Words::kRounds; ++round) {
    const Words words(source, window, round);
    const int existing = words.bytes > 0 ? words.existing : 0;
    const uint8_t* from = words.first;
#pragma unroll
    for (int i = 0; i < Words::kCount; ++i, from += words.stride) {
      if (!words.in_tile(i)) continue;
      asm volatile(
          "{ .reg .pred beyond;\n"
          "  setp.ge.s32 beyond, %2, %3;\n"
          "  cp.async.ca.shared.global [%0], [%1], 4, beyond; }" ::"r"(tile +
                                                                       words.offset_in_tile(i)),
          "l"(from), "r"(i), "r"(existing)
          : "memory");
    }
  }
}

}  // namespace tilewright::wgmma
