// A thread's pieces of one operand, step by step along k.
#pragma once

#include "kernels/warp/traits.cuh"

namespace tilewright::warp {

template <Deal kDealt>
struct Pieces {
  static constexpr int kCount = kDealt.count();
  static constexpr int kBytes = kDealt.piece_bytes();

  const uint8_t* next;  // The thread's first piece of the next step.
  int64_t pitch;
  int side_room;  // From that piece to the edge of the tile or the matrix.
  unsigned thread;

  // `corner` is where the tile's first step starts, in a matrix with this `side`.
  static __device__ Pieces of(const View& view, int batch, Place corner, int side) {
    constexpr Deal kDeal = kDealt;
    const unsigned thread = this_thread();
    const Place first = corner + kDeal.first(thread);
    const int end = min(side, corner.side + kDeal.operand.extent.side);
    return {view.at<uint8_t>(0, 0, batch) + distance(first, view.ld), view.ld, end - first.side,
            thread};
  }

  // Whether every line of a matrix of this size is whole, aligned pieces.
  static __device__ bool make_up(const View& view, int batch, Place size) {
    constexpr Deal kDeal = kDealt;
    const auto address = reinterpret_cast<uintptr_t>(view.at<uint8_t>(0, 0, batch));
    return (address | view.ld) % kBytes == 0 && kDeal.operand.along(size) % kDeal.piece == 0;
  }

  // For a rare path. `k_left` is positive, so it adds nothing, but ptxas then leaves that path's
  // arithmetic where it is, and keeps none of it in registers.
  [[nodiscard]] __device__ Pieces afresh(int k_left) const {
    return {next, opaque(pitch), opaque(side_room), thread + (opaque(k_left) >> 31)};
  }

  // Whether each piece is aligned, and either wholly inside the side's edge or wholly beyond it.
  // The kernel has made sure of that for elements of a word or more.
  template <int kAlignment>
  [[nodiscard]] __device__ bool are_regular() const {
    if (kDealt.operand.is_wide()) return true;
    return (kAlignment >= kBytes || (reinterpret_cast<uintptr_t>(next) | pitch) % kBytes == 0) &&
           (kDealt.operand.k_major || side_room % kDealt.piece == 0);
  }

  [[nodiscard]] __device__ bool exists(int piece) const {
    constexpr Deal kDeal = kDealt;
    return kDeal.exists(thread, piece);
  }

  [[nodiscard]] __device__ bool starts_within(int room, int piece) const {
    constexpr Deal kDeal = kDealt;
    return exists(piece) && kDeal.offset(piece).side < room;
  }

  // From a piece's start to the end of its line in the matrix, whose k ends `k_left` after the
  // step's start. It is not positive if the matrix lacks the piece.
  [[nodiscard]] __device__ int room(int piece, int k_left) const {
    constexpr Deal kDeal = kDealt;
    const Place offset = kDeal.offset(piece);
    const Place room{side_room, k_left - kDeal.first(thread).k};
    const bool has_line = kDeal.operand.line(offset) < kDeal.operand.line(room);
    return has_line ? kDeal.operand.along(room) - kDeal.operand.along(offset) : 0;
  }

  [[nodiscard]] __device__ bool is_on_last_line(int piece, int k_left) const {
    constexpr Deal kDeal = kDealt;
    const Place room{side_room, k_left - kDeal.first(thread).k};
    return kDeal.operand.line(kDeal.offset(piece)) + 1 == kDeal.operand.line(room);
  }

  [[nodiscard]] __device__ bool is_inside(int piece, int k_left) const {
    constexpr Deal kDeal = kDealt;
    const Place offset = kDeal.offset(piece);
    return offset.side < side_room && offset.k < k_left - kDeal.first(thread).k;
  }

  // Where the pieces come from and go to. They must be taken in order.
  class Walk {
   public:
    Walk() = default;

    __device__ Walk(const Pieces& pieces, uint32_t stage)
        : line_(pieces.next), pitch_(pieces.pitch) {
      constexpr Deal kDeal = kDealt;
      first_ = opaque(stage + kDeal.operand.offset(kDeal.first(pieces.thread)));
    }

    __device__ const uint8_t* source(int piece) {
      constexpr Deal kDeal = kDealt;
      const int along = kDeal.operand.along(kDeal.offset(piece));
      if (piece > 0 && along == 0) line_ = opaque(line_ + kDeal.across() * pitch_);
      return in_global(line_) + kDeal.operand.bytes(along);
    }

    [[nodiscard]] __device__ uint32_t destination(int piece, int element = 0) const {
      constexpr Deal kDeal = kDealt;
      return kDeal.operand.moved(first_, kDeal.offset(piece) + kDeal.operand.place(element, 0));
    }

   private:
    const uint8_t* line_;
    int64_t pitch_;
    uint32_t first_;
  };

  __device__ void advance() { next += distance({0, kDealt.operand.extent.k}, pitch); }

 private:
  static __device__ int64_t distance(Place place, int64_t pitch) {
    constexpr Operand kOperand = kDealt.operand;
    const uint64_t along = static_cast<unsigned>(kOperand.along(place));
    return static_cast<unsigned>(kOperand.line(place)) * pitch + along * kOperand.bits / 8;
  }
};

template <int kBytes>
using Words = Run<uint32_t, ceil_div(kBytes, 4)>;

template <int kBytes>
__device__ Words<kBytes> load_words(const uint8_t* from) {
  if constexpr (kBytes == 1) return {*from};
  if constexpr (kBytes == 2) return {*reinterpret_cast<const uint16_t*>(from)};
  return *reinterpret_cast<const Words<kBytes>*>(from);
}

// Reads only the first `count` elements of a piece, byte by byte or half by half. The rest is zero.
template <int kBytes, int kBits>
__device__ Words<kBytes> gather(const uint8_t* from, int count) {
  constexpr int kUnit = ceil_div(kBits, 8);
  Words<kBytes> piece{};
#pragma unroll
  for (int byte = 0; byte < kBytes; byte += kUnit) {
    const uint32_t unit = 8 * byte / kBits < count ? load_words<kUnit>(from + byte).values[0] : 0;
    piece.values[byte / 4] |= unit << byte % 4 * 8;
  }
  if constexpr (kBits < 8) {
#pragma unroll
    for (int i = 0; 4 * i < kBytes; ++i) {
      piece.values[i] &= __funnelshift_lc(~0U, 0, max(count * kBits - 32 * i, 0));
    }
  }
  return piece;
}

}  // namespace tilewright::warp
