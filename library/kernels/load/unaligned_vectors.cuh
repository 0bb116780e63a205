// Reads 16 bytes at a time from any address, nearly as fast as from an aligned one.
#pragma once

#include "kernels/arch/memory.cuh"
#include "kernels/arguments.hpp"

namespace tilewright {

// Vectors that lie a multiple of 16 bytes apart, so that one shift aligns them all. start() has no
// branch and does not wait, so a thread can have many reads in flight before finish().
template <int kCount>
class UnalignedVectors {
 public:
  // Only the first `wanted` bytes of the first `count` need exist; either may be negative.
  // Nothing outside the source is touched.
  __device__ void start(const Source& source, const uint8_t* first, int64_t stride, int count,
                        int wanted) {
    first_ = first;
    stride_ = stride;
    wanted_ = min(wanted, kVectorBytes);
    // Each aligned read holds a wanted byte, so none can stray into a gap that is not mapped.
    const bool straddles = static_cast<int>(shift()) + wanted_ > kVectorBytes;
    const uint8_t* last_inside =
        static_cast<const uint8_t*>(source.end) - (straddles ? 2 * kVectorBytes : kVectorBytes);
    const uint8_t* low = first - shift();
#pragma unroll
    for (int i = 0; i < kCount; ++i, low += stride) {
      const bool exists = i < count && wanted > 0;
      const bool inside = (i > 0 || low >= source.bytes.data) && low <= last_inside;
      low_[i] = exists && inside ? reinterpret_cast<const uint4*>(low)[0] : uint4{};
      high_[i] = exists && inside && straddles ? reinterpret_cast<const uint4*>(low)[1] : uint4{};
      at_edge_ |= exists && !inside ? 1U << i : 0;
    }
  }

  // Asks the L2 cache for the vectors that lie this many bytes further on, and must exist.
  __device__ void prefetch(int64_t distance, int count) const {
    const uint8_t* next = first_ + distance;
#pragma unroll
    for (int i = 0; i < kCount; ++i, next += stride_) {
      if (i < count && wanted_ > 0) prefetch_to_l2(next);
    }
  }

  // Calls `put(i, vector)` for each, with zeros for what was not wanted. For one at the edge of the
  // source, a second call corrects the first.
  template <class Put>
  __device__ void finish(Put put) const {
#pragma unroll
    for (int i = 0; i < kCount; ++i) put(i, shifted(low_[i], high_[i]));
#pragma unroll 1
    for (uint32_t left = at_edge_; left != 0; left &= left - 1) {
      const int i = __ffs(static_cast<int>(left)) - 1;
      const uint8_t* from = first_ + i * stride_;
      put(i, uint4{word_at(from, 0), word_at(from, 4), word_at(from, 8), word_at(from, 12)});
    }
  }

 private:
  [[nodiscard]] __device__ uint32_t shift() const {
    return reinterpret_cast<uintptr_t>(first_) % kVectorBytes;
  }

  [[nodiscard]] __device__ uint4 shifted(uint4 low, uint4 high) const {
    uint32_t words[] = {low.x, low.y, low.z, low.w, high.x, high.y, high.z, high.w};
#pragma unroll
    for (int i = 0; i < 6; ++i) words[i] = shift() & 8 ? words[i + 2] : words[i];
#pragma unroll
    for (int i = 0; i < 5; ++i) words[i] = shift() & 4 ? words[i + 1] : words[i];
    const auto word = [&](int i) {
      const uint32_t mask = __funnelshift_lc(~0U, 0, 8 * max(wanted_ - 4 * i, 0));
      return __funnelshift_r(words[i], words[i + 1], 8 * shift()) & mask;
    };
    return {word(0), word(1), word(2), word(3)};
  }

  [[nodiscard]] __device__ uint32_t word_at(const uint8_t* from, int first) const {
    uint32_t word = 0;
#pragma unroll
    for (int i = 0; i < 4; ++i) word |= (first + i < wanted_ ? from[first + i] : 0U) << 8 * i;
    return word;
  }

  uint4 low_[kCount];
  uint4 high_[kCount];
  const uint8_t* first_;
  int64_t stride_;
  int wanted_;
  uint32_t at_edge_ = 0;  // A bit for each.
};

}  // namespace tilewright
