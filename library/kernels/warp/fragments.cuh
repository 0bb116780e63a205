// A warp's operands for one round of instructions, and their way from shared memory.
#pragma once

#include "kernels/matrix_moves.cuh"
#include "kernels/warp/traits.cuh"

namespace tilewright::warp {

// In one access, which ptxas may not merge with another. As C++, it also sends nvcc 13 into an
// endless loop for some small tiles.
template <int kCount, class Word>
__device__ void load_shared(uint32_t address, Word* words) {
  constexpr int kBytes = kCount * sizeof(Word);
  uint32_t bits[4];
  if constexpr (kBytes == 16) {
    asm volatile("ld.shared.v4.b32 {%0, %1, %2, %3}, [%4];"
                 : "=r"(bits[0]), "=r"(bits[1]), "=r"(bits[2]), "=r"(bits[3])
                 : "r"(address)
                 : "memory");
  } else if constexpr (kBytes == 8) {
    asm volatile("ld.volatile.shared.v2.b32 {%0, %1}, [%2];"
                 : "=r"(bits[0]), "=r"(bits[1])
                 : "r"(address)
                 : "memory");
  } else {
    asm volatile("ld.shared.b32 %0, [%1];" : "=r"(bits[0]) : "r"(address) : "memory");
  }
#pragma unroll
  for (int i = 0; i < kCount; ++i) memcpy(words + i, bits + i * sizeof(Word) / 4, sizeof(Word));
}

// Complex elements are held in two parts, the real one first.
template <class Instruction, FragmentMap kMapped, int kParts>
struct Fragments {
  using Word = typename Instruction::Word;
  static constexpr int kEach = kMapped.is_a ? Instruction::kWordsOfA : Instruction::kWordsOfB;
  static constexpr int kWords = kMapped.fragments() * kEach;

  // An instruction that takes several words wants like parts in neighbouring registers.
  static constexpr bool kReadsPartsApart = kParts == 2 && kEach > 1;

  Word words[kParts][kWords];

  // Such reads would use only every other bank, so some lanes take the imaginary part first.
  static __device__ bool exchanges_parts(unsigned lane) { return kReadsPartsApart && (lane & 8); }

  // Where in a stage this lane's reads start, for a warp whose part starts at `corner`.
  static __device__ int origin(Place corner, unsigned lane) {
    constexpr FragmentMap kMap = kMapped;
    return kMap.operand.offset(corner + kMap.first(lane)) + exchanges_parts(lane) * sizeof(Word);
  }

  // A constant `beyond`, of whole rows of banks, costs no register for a second origin.
  __device__ void read(uint32_t origin, int round, int beyond = 0) {
    constexpr FragmentMap kMap = kMapped;
    constexpr int kRead = kWords / kMap.reads();
#pragma unroll
    for (int i = 0; i < kMap.reads(); ++i) {
      const Place offset = kMap.offset(i) + Place{0, round * kMap.step.k};
      const uint32_t address = kMap.operand.moved(origin, offset) + beyond;
      if constexpr (kMap.holding == Holding::kOpaque) {
        constexpr int kStride = 8 * kMap.operand.pitch / kMap.operand.bits;
        (kMap.is_a ? Instruction::load_a : Instruction::load_b)(words[0] + i * kRead, address,
                                                                kStride);
      } else if constexpr (kMap.reads_matrices()) {
        load_matrices<!kMap.operand.k_major>(address, words[0] + i * kRead, kRead);
      } else if constexpr (kReadsPartsApart) {
        load_shared<1>(address, &words[0][i]);
        load_shared<1>(kMap.operand.moved(origin ^ sizeof(Word), offset) + beyond, &words[1][i]);
      } else {
        Word run[kParts * kRead];
        load_shared<kParts * kRead>(address, run);
#pragma unroll
        for (int j = 0; j < kParts * kRead; ++j) {
          words[j % kParts][i * kRead + j / kParts] = run[j];
        }
      }
    }
  }

  [[nodiscard]] __device__ const Word* of(int part, int fragment) const {
    return words[part] + fragment * kEach;
  }
};

}  // namespace tilewright::warp
