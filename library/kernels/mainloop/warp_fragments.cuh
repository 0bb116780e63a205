// A warp's fragments of one operand for one k-block, and their loads from shared memory.
#pragma once

#include "kernels/arch/ldmatrix.cuh"
#include "kernels/warp/traits.cuh"

namespace tilewright::warp {

// Complex elements are held in two parts, the real one first.
template <class Instruction, FragmentMap kMapped, int kParts>
struct Fragments {
  using Word = typename Instruction::Word;
  static constexpr int kEach = kMapped.is_a ? Instruction::kWordsOfA : Instruction::kWordsOfB;
  static constexpr int kWords = kMapped.fragments() * kEach;

  // An instruction that takes several words needs the real parts in neighbouring registers, and so
  // the imaginary ones.
  static constexpr bool kReadsPartsApart = kParts == 2 && kEach > 1;

  Word words[kParts][kWords];

  // Such reads would use only every other bank, so some lanes take the imaginary part first.
  static __device__ bool exchanges_parts(unsigned lane) { return kReadsPartsApart && (lane & 8); }

  // Where in a stage this lane's reads start, for a warp whose part starts at `warp_origin`.
  static __device__ int origin(Place warp_origin, unsigned lane) {
    constexpr FragmentMap kMap = kMapped;
    return kMap.operand.offset(warp_origin + kMap.first(lane)) +
           exchanges_parts(lane) * sizeof(Word);
  }

  // `beyond` is a constant number of whole rows of banks, which saves the register of a second
  // origin.
  __device__ void read(uint32_t origin, int k_block, int beyond = 0) {
    constexpr FragmentMap kMap = kMapped;
    constexpr int kRead = kWords / kMap.reads();
#pragma unroll
    for (int i = 0; i < kMap.reads(); ++i) {
      const Place offset = kMap.offset(i) + Place{0, k_block * kMap.shape.k};
      const uint32_t address = kMap.operand.moved(origin, offset) + beyond;
      if constexpr (kMap.layout == LaneLayout::kOpaque) {
        constexpr int kStride = 8 * kMap.operand.pitch / kMap.operand.bits;
        (kMap.is_a ? Instruction::load_a : Instruction::load_b)(words[0] + i * kRead, address,
                                                                kStride);
      } else if constexpr (kMap.reads_matrices()) {
        load_matrices<!kMap.operand.k_major>(address, words[0] + i * kRead, kRead);
      } else if constexpr (kReadsPartsApart) {
        load_shared<1>(address, &words[0][i]);
        load_shared<1>(kMap.operand.moved(origin ^ sizeof(Word), offset) + beyond, &words[1][i]);
      } else {
        Word loaded[kParts * kRead];
        load_shared<kParts * kRead>(address, loaded);
#pragma unroll
        for (int j = 0; j < kParts * kRead; ++j) {
          words[j % kParts][i * kRead + j / kParts] = loaded[j];
        }
      }
    }
  }

  [[nodiscard]] __device__ const Word* of(int part, int fragment) const {
    return words[part] + fragment * kEach;
  }
};

}  // namespace tilewright::warp
