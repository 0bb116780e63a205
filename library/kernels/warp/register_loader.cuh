// Moves the steps of A or B into shared memory through registers, at any alignment.
#pragma once

#include "kernels/warp/pieces.cuh"

namespace tilewright::warp {

template <Deal kDealt, int kAlignment, tw_type kType>
class RegisterLoader {
 public:
  __device__ explicit RegisterLoader(const Pieces<kDealt>& pieces)
      : pieces_(pieces), regular_(pieces.template are_regular<kAlignment>()) {}

  // Beyond the side's edge a stage may get stale values, whose sums are never stored.
  __device__ void start(uint32_t stage, int k_left) {
    if (regular_ && k_left >= kDealt.operand.extent.k) {
      Walk walk(pieces_, stage);
#pragma unroll
      for (int i = 0; i < kCount; ++i) {
        const uint8_t* from = walk.source(i);
        if (pieces_.starts_within(pieces_.side_room, i)) held_[i] = load_words<kBytes>(from);
      }
    } else if (k_left > 0) {
      load_carefully(stage, k_left);
    }
  }

  __device__ void carry_on(int /*part*/, int /*parts*/) const {}

  __device__ void finish(uint32_t stage) {
    const Walk walk(pieces_, stage);
#pragma unroll
    for (int i = 0; i < kCount; ++i) {
      if (!pieces_.exists(i)) continue;
#pragma unroll
      for (int element = 0; element < kDealt.piece; element += kTogether) {
        store(walk.destination(i, element), held_[i], element);
      }
    }
    pieces_.advance();
  }

 private:
  using Walk = typename Pieces<kDealt>::Walk;
  static constexpr int kCount = Pieces<kDealt>::kCount;
  static constexpr int kBytes = Pieces<kDealt>::kBytes;
  static constexpr int kBits = kDealt.operand.bits;
  static constexpr int kTogether = lesser(kDealt.piece, kDealt.operand.neighbours());

  __device__ void load_carefully(uint32_t stage, int k_left) {
    const Pieces<kDealt> pieces = pieces_.afresh(k_left);
    Walk walk(pieces, stage);
#pragma unroll
    for (int i = 0; i < kCount; ++i) {
      const int room = pieces.exists(i) ? pieces.room(i, k_left) : 0;
      const uint8_t* from = walk.source(i);
      if constexpr (kDealt.operand.is_wide()) {
        held_[i] = room > 0 ? load_words<kBytes>(from) : Words<kBytes>{};
      } else if (kAlignment >= kBytes && room >= kDealt.piece) {
        held_[i] = load_words<kBytes>(from);
      } else {
        held_[i] = gather<kBytes, kBits>(from, min(room, kDealt.piece));
      }
    }
  }

  // Stores kTogether elements of a piece.
  static __device__ void store(uint32_t to, const Words<kBytes>& piece, int first) {
    const auto word = [&](int element) {
      return piece.values[element * kBits / 32] >> element * kBits % 32;
    };
    if constexpr (kDealt.operand.held_bits > kBits) {
      Run<float, kTogether> run;
#pragma unroll
      for (int i = 0; i < kTogether; ++i) run.values[i] = Element<kType>::widen(word(first + i));
      *in_shared<decltype(run)>(to) = run;
    } else if constexpr (kTogether * kBits == 8) {
      *in_shared<uint8_t>(to) = word(first);
    } else if constexpr (kTogether * kBits == 16) {
      *in_shared<uint16_t>(to) = word(first);
    } else {
      Words<kTogether * kBits / 8> run;
#pragma unroll
      for (int i = 0; i < kTogether * kBits / 32; ++i) {
        run.values[i] = piece.values[first * kBits / 32 + i];
      }
      *in_shared<decltype(run)>(to) = run;
    }
  }

  Pieces<kDealt> pieces_;
  bool regular_;
  Words<kBytes> held_[kCount] = {};
};

}  // namespace tilewright::warp
