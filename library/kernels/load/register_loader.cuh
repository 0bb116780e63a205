// The loader that moves k-tiles of A or B into shared memory through registers, at any alignment.
#pragma once

#include "kernels/load/tile_iterator.cuh"

namespace tilewright::warp {

template <ThreadMap kThreadMap, int kAlignment, tw_type kType>
class RegisterLoader {
 public:
  __device__ explicit RegisterLoader(const TileIterator<kThreadMap>& iterator)
      : iterator_(iterator), regular_(iterator.template are_regular<kAlignment>()) {}

  // Beyond the edge of m or n a stage may get stale values, whose results are never stored.
  __device__ void start(uint32_t stage, int k_left) {
    if (regular_ && k_left >= kThreadMap.operand.extent.k) {
      Cursor cursor(iterator_, stage);
#pragma unroll
      for (int i = 0; i < kCount; ++i) {
        const uint8_t* from = cursor.source(i);
        if (iterator_.starts_within(iterator_.side_left, i)) held_[i] = load_words<kBytes>(from);
      }
    } else if (k_left > 0) {
      load_edge_tile(stage, k_left);
    }
  }

  __device__ void issue(int /*part*/, int /*parts*/) const {}

  __device__ void finish(uint32_t stage) {
    const Cursor cursor(iterator_, stage);
#pragma unroll
    for (int i = 0; i < kCount; ++i) {
      if (!iterator_.exists(i)) continue;
#pragma unroll
      for (int element = 0; element < kThreadMap.vector; element += kTogether) {
        store(cursor.destination(i, element), held_[i], element);
      }
    }
    iterator_.advance();
  }

 private:
  using Cursor = typename TileIterator<kThreadMap>::Cursor;
  static constexpr int kCount = TileIterator<kThreadMap>::kCount;
  static constexpr int kBytes = TileIterator<kThreadMap>::kBytes;
  static constexpr int kBits = kThreadMap.operand.bits;
  static constexpr int kTogether = lesser(kThreadMap.vector, kThreadMap.operand.neighbours());

  __device__ void load_edge_tile(uint32_t stage, int k_left) {
    const TileIterator<kThreadMap> iterator = iterator_.recomputed(k_left);
    Cursor cursor(iterator, stage);
#pragma unroll
    for (int i = 0; i < kCount; ++i) {
      const int left_in_line = iterator.exists(i) ? iterator.left_in_line(i, k_left) : 0;
      const uint8_t* from = cursor.source(i);
      if constexpr (kThreadMap.operand.is_wide()) {
        held_[i] = left_in_line > 0 ? load_words<kBytes>(from) : Words<kBytes>{};
      } else if (kAlignment >= kBytes && left_in_line >= kThreadMap.vector) {
        held_[i] = load_words<kBytes>(from);
      } else {
        held_[i] = gather<kBytes, kBits>(from, min(left_in_line, kThreadMap.vector));
      }
    }
  }

  // Stores kTogether elements of a vector, widened if the stage holds a wider type.
  static __device__ void store(uint32_t to, const Words<kBytes>& vector, int first) {
    const auto word = [&](int element) {
      return vector.values[element * kBits / 32] >> element * kBits % 32;
    };
    if constexpr (kThreadMap.operand.held_bits > kBits) {
      Vector<typename Element<kType>::Wide, kTogether> stored;
#pragma unroll
      for (int i = 0; i < kTogether; ++i) stored.values[i] = Element<kType>::widen(word(first + i));
      *in_shared<decltype(stored)>(to) = stored;
    } else if constexpr (kTogether * kBits == 8) {
      *in_shared<uint8_t>(to) = word(first);
    } else if constexpr (kTogether * kBits == 16) {
      *in_shared<uint16_t>(to) = word(first);
    } else {
      Words<kTogether * kBits / 8> stored;
#pragma unroll
      for (int i = 0; i < kTogether * kBits / 32; ++i) {
        stored.values[i] = vector.values[first * kBits / 32 + i];
      }
      *in_shared<decltype(stored)>(to) = stored;
    }
  }

  TileIterator<kThreadMap> iterator_;
  bool regular_;
  Words<kBytes> held_[kCount] = {};
};

}  // namespace tilewright::warp
