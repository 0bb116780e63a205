// The loader of one operand that TMA cannot address. It fills the stages as TMA would.
#pragma once

#include "kernels/arch/cp_async.cuh"
#include "kernels/concepts.cuh"
#include "kernels/load/unaligned_vectors.cuh"
#include "kernels/transform/tf32_rounding.cuh"
#include "kernels/wgmma/layout.hpp"

namespace tilewright::wgmma {

// Where a tile starts in its operand, and where the tile or the operand ends.
struct Window {
  int side;
  int side_end;
  int k;
  int k_end;
  int batch;
};

// The units, vectors or words, that a thread moves in one pass over a tile. Neighbouring threads
// take neighbouring units. A thread's own lie a number of lines apart after which both the
// misalignment and the swizzle repeat.
template <OperandTile kTile, int kUnitBytes, int kMostInPass>
class UnitIterator {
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
  static constexpr int kPassesAcross = ceil_div(kApart * kInLine, kGroupThreads);
  static constexpr int kPassesDown = ceil_div(kLines, kApart* kMostInPass);

 public:
  static constexpr int kPasses = kPassesAcross * kPassesDown;
  static constexpr int kCount = ceil_div(kLines, kApart* kPassesDown);

  __device__ UnitIterator(const Source& source, const Window& window, uint32_t pass)
      : stride(kApart * source.bytes.ld),
        to_next_k_tile(kDepth * (kKMajor ? kElementBytes : source.bytes.ld)) {
    const auto [side, side_end, k, k_end, batch] = window;
    const uint32_t thread = threadIdx.x;
    __builtin_assume(thread < kGroupThreads);
    const uint32_t place = thread + pass % kPassesAcross * kGroupThreads;
    byte_ = static_cast<int>(place % kInLine * kUnitBytes);
    line_ = place < kApart * kInLine
                ? static_cast<int>(place / kInLine + pass / kPassesAcross * kCount * kApart)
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
  int64_t to_next_k_tile;
  int existing;  // Units whose line is in the operand; may be negative.
  int bytes;     // From each unit to the end of its line; may be negative.

 private:
  int byte_;
  int line_;  // Beyond the tile, if the thread has nothing to do in this pass.
};

// Every thread of the producer warpgroup makes the same calls.
template <OperandTile kTile, int kInFlight, concepts::WordTransform<uint32_t> Transform>
struct UnalignedLoader {
  using Vectors = UnitIterator<kTile, kVectorBytes, kInFlight>;
  static constexpr int kPasses = Vectors::kPasses;
  static constexpr bool kCanCopy = std::is_same_v<Transform, NoTransform>;

  Source source;  // Of the batch that is being loaded.

  // Asks the L2 cache for all of a window, and for nothing beyond it.
  static __device__ void prefetch(const Source& source, const Window& window) {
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

  // For the tile that starts at `side`. The host cannot know it behind an array of pointers.
  [[nodiscard]] __device__ bool lines_start_on_vectors(int side) const {
    const auto& [data, ld, batch_stride, addresses] = source.bytes;
    const int64_t along = kTile.k_major ? 0 : int64_t{side} * kTile.element_bytes;
    return (reinterpret_cast<uintptr_t>(data) | ld | batch_stride | along) % kVectorBytes == 0;
  }

  // These two start copies that bypass the registers, so that many k-tiles can be in flight. What
  // lies beyond the operand is not read, and arrives as zeros.
  __device__ void copy_vectors(const Window& window, uint32_t tile) const {
    using Units = UnitIterator<kTile, kVectorBytes, 16>;
#pragma unroll
    for (int pass = 0; pass < Units::kPasses; ++pass) {
      const Units vectors(source, window, pass);
      const int bytes = max(min(vectors.bytes, kVectorBytes), 0);
      const uint8_t* from = vectors.first;
#pragma unroll
      for (int i = 0; i < Units::kCount; ++i, from += vectors.stride) {
        if (!vectors.in_tile(i)) continue;
        cp_async::stream_first(tile + vectors.offset_in_tile(i), from,
                               i < vectors.existing ? bytes : 0);
      }
    }
  }

  // Every line must be whole, aligned words.
  __device__ void copy_words(const Window& window, uint32_t tile) const {
    using Words = UnitIterator<kTile, kWordBytes, 16>;
#pragma unroll
    for (int pass = 0; pass < Words::kPasses; ++pass) {
      const Words words(source, window, pass);
      const int existing = words.bytes > 0 ? words.existing : 0;
      const uint8_t* from = words.first;
#pragma unroll
      for (int i = 0; i < Words::kCount; ++i, from += words.stride) {
        if (!words.in_tile(i)) continue;
        cp_async::copy_word(tile + words.offset_in_tile(i), from, i, existing);
      }
    }
  }

  // One pass of reads through registers, which suits any alignment. Constructing it starts them.
  class Pass {
   public:
    __device__ Pass(const Source& source, const Window& window, uint32_t pass)
        : units_(source, window, pass) {
      vectors_.start(source, units_.first, units_.stride, units_.existing, units_.bytes);
    }

    __device__ void prefetch_next_k_tile() const {
      vectors_.prefetch(units_.to_next_k_tile, units_.existing);
    }

    __device__ void store(uint32_t tile) const {
      vectors_.finish([&](int i, uint4 vector) {
        if (!units_.in_tile(i)) return;
        if constexpr (!kCanCopy) {
          vector = {Transform::apply(vector.x), Transform::apply(vector.y),
                    Transform::apply(vector.z), Transform::apply(vector.w)};
        }
        *in_shared<uint4>(tile + units_.offset_in_tile(i)) = vector;
      });
    }

   private:
    Vectors units_;
    UnalignedVectors<Vectors::kCount> vectors_;
  };
};

}  // namespace tilewright::wgmma
