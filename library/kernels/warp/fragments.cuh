// A warp's operands for one round of instructions, and their way from shared memory.
#pragma once

#include "kernels/matrix_moves.cuh"
#include "kernels/warp/traits.cuh"

namespace tilewright::warp {

// Complex elements are held in two parts, the real one first.
template <class Instruction, FragmentMap kMapped, int kParts>
struct Fragments {
  using Word = typename Instruction::Word;
  static constexpr int kEach = kMapped.is_a ? Instruction::kWordsOfA : Instruction::kWordsOfB;
  static constexpr int kWords = kMapped.fragments() * kEach;

  Word words[kParts][kWords];

  // Where in a stage this lane's reads start, for a warp whose part starts at `corner`.
  static __device__ int origin(Place corner, unsigned lane) {
    constexpr FragmentMap kMap = kMapped;
    return kMap.operand.offset(corner + kMap.first(lane));
  }

  __device__ void read(uint32_t origin, int round) {
    constexpr FragmentMap kMap = kMapped;
    constexpr int kRead = kWords / kMap.reads();
#pragma unroll
    for (int i = 0; i < kMap.reads(); ++i) {
      const Place offset = kMap.offset(i) + Place{0, round * kMap.step.k};
      const uint32_t address = kMap.operand.moved(origin, offset);
      if constexpr (kMap.holding == Holding::kOpaque) {
        constexpr int kStride = 8 * kMap.operand.pitch / kMap.operand.bits;
        (kMap.is_a ? Instruction::load_a : Instruction::load_b)(words[0] + i * kRead, address,
                                                                kStride);
      } else if constexpr (kMap.reads_matrices()) {
        load_matrices<!kMap.operand.k_major>(address, words[0] + i * kRead, kRead);
      } else {
        const auto run = *in_shared<const Run<Word, kParts * kRead>>(address);
#pragma unroll
        for (int j = 0; j < kParts * kRead; ++j) {
          words[j % kParts][i * kRead + j / kParts] = run.values[j];
        }
      }
    }
  }

  [[nodiscard]] __device__ const Word* of(int part, int fragment) const {
    return words[part] + fragment * kEach;
  }
};

}  // namespace tilewright::warp
