// The loader that copies k-tiles of A or B into shared memory with cp.async, from sm_80.
#pragma once

#include "kernels/arch/cp_async.cuh"
#include "kernels/load/tile_iterator.cuh"

namespace tilewright::warp {

template <ThreadMap kThreadMap>
class AsyncLoader {
 public:
  __device__ explicit AsyncLoader(const TileIterator<kThreadMap>& iterator)
      : iterator_(iterator), regular_(iterator.template are_regular<kVectorBytes>()) {}

  // An edge may cut a vector of narrow elements. Such a k-tile is copied here, on a slow path.
  __device__ void start(uint32_t stage, int k_left) {
    const bool whole = kWide || (regular_ && k_left >= kThreadMap.operand.extent.k);
    cursor_ = {iterator_, stage};
    k_left_ = k_left;
    side_left_ = whole ? iterator_.side_left : 0;
    // This runs once at most. As an `if`, ptxas would predicate it, and issue it in every k-tile.
#pragma unroll 1
    for (int left = whole ? 0 : k_left; left > 0; left = opaque(0) - left) {
      copy_edge_tile(stage, left);
    }
  }

  // Any other k-tile is copied here, in parts between the warp's MMAs. Beyond the edge of m or n a
  // stage may keep stale values, whose results are never stored. Only the edge of k needs zeros.
  __device__ void issue(int part, int parts) {
#pragma unroll
    for (int i = 0; i < kCount; ++i) {
      if (i * parts / kCount != part) continue;
      cp_async::copy<kBytes>(cursor_.destination(i), cursor_.source(i),
                             kWide ? iterator_.exists(i) : iterator_.starts_within(side_left_, i),
                             kWide && !iterator_.is_inside(i, k_left_));
    }
  }

  __device__ void finish(uint32_t /*stage*/) { iterator_.advance(); }

 private:
  using Cursor = typename TileIterator<kThreadMap>::Cursor;
  static constexpr int kCount = kThreadMap.count();
  static constexpr int kBytes = kThreadMap.vector_bytes();
  static constexpr int kBits = kThreadMap.operand.bits;
  static constexpr bool kWide = kThreadMap.operand.is_wide();

  __device__ void copy_edge_tile(uint32_t stage, int k_left) const {
    const TileIterator<kThreadMap> iterator = iterator_.recomputed(k_left);
    Cursor cursor(iterator, stage);
#pragma unroll 1
    for (int i = 0; i < kCount && iterator.exists(i); ++i) {
      const int count = min(max(iterator.left_in_line(i, k_left), 0), kThreadMap.vector);
      const uint32_t to = cursor.destination(i);
      const uint8_t* from = cursor.source(i);
      // cp.async reads whole bytes. And however few it is asked for, compute-sanitizer wants the
      // whole vector to lie in the buffer, which is certain only if another line follows.
      if (count * kBits % 8 != 0 || count == 0 ||
          (count < kThreadMap.vector && iterator.is_on_last_line(i, k_left))) {
        *in_shared<Words<kBytes>>(to) = gather<kBytes, kBits>(from, count);
        continue;
      }
      cp_async::copy_first<kBytes>(to, from, count * kBits >> 3);
    }
  }

  TileIterator<kThreadMap> iterator_;
  bool regular_;
  Cursor cursor_{};  // These three describe the k-tile that was started.
  int k_left_ = 0;
  int side_left_ = 0;
};

}  // namespace tilewright::warp
