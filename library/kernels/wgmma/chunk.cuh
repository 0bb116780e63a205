// A chunk of C or D, between a warpgroup's registers and shared memory.
#pragma once

#include <type_traits>

#include "kernels/matrix_moves.cuh"
#include "kernels/wgmma/traits.cuh"

namespace tilewright::wgmma {

// In registers a chunk is `Words`, in the output's type and the order of the sums. In shared
// memory it is column-major and swizzled, to spread each access over the banks.
template <class T>
class Chunk {
 public:
  using Storage = typename T::Result::Storage;
  static constexpr int kInWord = 4 / sizeof(Storage);
  static constexpr int kWords = T::kChunkSums / kInWord;
  static constexpr bool kPaired = kInWord == 2;
  using Words = uint32_t[kWords];

  template <class Map>
  static __device__ void narrow(const typename T::Sum* sums, Words& words, Map map) {
#pragma unroll
    for (int i = 0; i < kWords; ++i) {
      if constexpr (kPaired) {
        words[i] = T::Result::narrow(map(sums[2 * i]), map(sums[2 * i + 1]));
      } else {
        words[i] = word_of(i, [&](int sum) -> uint32_t {
          return __builtin_bit_cast(Bits, T::Result::narrow(map(sums[sum])));
        });
      }
    }
  }

  static __device__ auto widen(const Words& words, int sum) {
    return T::Result::widen(__builtin_bit_cast(Storage, static_cast<Bits>(bits_of(words, sum))));
  }

  static __device__ void write(uint32_t buffer, const Words& words) {
#pragma unroll
    for (int sum = 0; sum < T::kChunkSums; sum += kPaired ? 8 : 1) {
      const uint32_t address = buffer + offset_of_sum(sum);
      if constexpr (kPaired) {
        store_matrices<!T::kSwap>(address, &words[sum / 2], lesser(kWords - sum / 2, 4));
      } else {
        store_element(address, bits_of(words, sum));
      }
    }
  }

  static __device__ void read(uint32_t buffer, Words& words) {
#pragma unroll
    for (int i = 0; i < kWords; i += kPaired ? 4 : 1) {
      if constexpr (kPaired) {
        load_matrices<!T::kSwap>(buffer + offset_of_sum(2 * i), &words[i], lesser(kWords - i, 4));
      } else {
        words[i] = word_of(i, [&](int sum) { return load_element(buffer + offset_of_sum(sum)); });
      }
    }
  }

  static constexpr uint32_t offset(Position place) {
    return Panels{T::kPolicy.chunk_swizzle, T::kChunkN}.offset(place.m * sizeof(Storage), place.n);
  }

 private:
  using Bits =
      std::conditional_t<kInWord == 1, uint32_t, std::conditional_t<kPaired, uint16_t, uint8_t>>;

  template <class ElementOf>
  static __device__ uint32_t word_of(int word, ElementOf element) {
    uint32_t bits = 0;
#pragma unroll
    for (int i = 0; i < kInWord; ++i) bits |= element(word * kInWord + i) << T::Result::kBits * i;
    return bits;
  }

  // Those of later sums may lie above them.
  static __device__ uint32_t bits_of(const Words& words, int sum) {
    return words[sum / kInWord] >> T::Result::kBits * (sum % kInWord);
  }

  static __device__ void store_element(uint32_t address, uint32_t bits) {
    asm volatile("st.shared.b%2 [%0], %1;" ::"r"(address), "r"(bits), "n"(T::Result::kBits)
                 : "memory");
  }

  static __device__ uint32_t load_element(uint32_t address) {
    uint32_t bits;
    asm volatile("ld.shared.u%2 %0, [%1];"
                 : "=r"(bits)
                 : "r"(address), "n"(T::Result::kBits)
                 : "memory");
    return bits;
  }

  // Or, for pairs, of the row of a matrix that this thread names.
  static __device__ uint32_t offset_of_sum(int sum) {
    const uint32_t thread = threadIdx.x % kGroupThreads;
    const Position first =
        kPaired ? place_of_matrix_row(thread, !T::kSwap) : place_of_sum(thread, sum % 4);
    const Position further{0, sum / 4 * 8};
    // The swizzle repeats every eight columns, so a thread needs few addresses and many constants.
    return T::kSwap ? offset(T::in_d(first + further)) : offset(first) + offset(further);
  }
};

}  // namespace tilewright::wgmma
