// An epilogue subtile of C or D, between a warpgroup's registers and shared memory.
#pragma once

#include <type_traits>

#include "kernels/arch/ldmatrix.cuh"
#include "kernels/arch/memory.cuh"
#include "kernels/wgmma/traits.cuh"

namespace tilewright::wgmma {

// In registers a subtile is `Words`, in D's type and in the order of the accumulators. In shared
// memory it is column-major, and swizzled against bank conflicts.
template <class T>
class Subtile {
 public:
  using Storage = typename T::Result::Storage;
  static constexpr int kInWord = 4 / sizeof(Storage);
  static constexpr int kWords = T::kSubtileSize / kInWord;
  static constexpr bool kPaired = kInWord == 2;
  using Words = uint32_t[kWords];

  template <class Map>
  static __device__ void narrow(const typename T::Accumulator* acc, Words& words, Map map) {
#pragma unroll
    for (int i = 0; i < kWords; ++i) {
      if constexpr (kPaired) {
        words[i] = T::Result::narrow(map(acc[2 * i]), map(acc[2 * i + 1]));
      } else if constexpr (T::kKernel.d_type == TW_S8 || T::kKernel.d_type == TW_U8) {
        const auto whole = [&](int byte) { return __float2int_rn(map(acc[4 * i + byte])); };
        words[i] = T::Result::pack(whole(0), whole(1), T::Result::pack(whole(2), whole(3), 0));
      } else {
        words[i] = word_of(i, [&](int index) -> uint32_t {
          return __builtin_bit_cast(Bits, T::Result::narrow(map(acc[index])));
        });
      }
    }
  }

  static __device__ auto widen(const Words& words, int index) {
    return T::Result::widen(__builtin_bit_cast(Storage, static_cast<Bits>(bits_of(words, index))));
  }

  static __device__ void write(uint32_t buffer, const Words& words) {
#pragma unroll
    for (int index = 0; index < T::kSubtileSize; index += kPaired ? 8 : 1) {
      const uint32_t address = buffer + offset_of(index);
      if constexpr (kPaired) {
        store_matrices<!T::kSwap>(address, &words[index / 2], lesser(kWords - index / 2, 4));
      } else {
        store_shared_bits<T::Result::kBits>(address, bits_of(words, index));
      }
    }
  }

  static __device__ void read(uint32_t buffer, Words& words) {
#pragma unroll
    for (int i = 0; i < kWords; i += kPaired ? 4 : 1) {
      if constexpr (kPaired) {
        load_matrices<!T::kSwap>(buffer + offset_of(2 * i), &words[i], lesser(kWords - i, 4));
      } else {
        words[i] = word_of(i, [&](int index) {
          return load_shared_bits<T::Result::kBits>(buffer + offset_of(index));
        });
      }
    }
  }

  static constexpr uint32_t offset(Position place) {
    return Panels{T::kPolicy.subtile_swizzle, T::kSubtileN}.offset(place.m * sizeof(Storage),
                                                                   place.n);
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

  // The bits of later elements may lie above them.
  static __device__ uint32_t bits_of(const Words& words, int index) {
    return words[index / kInWord] >> T::Result::kBits * (index % kInWord);
  }

  // The offset of an element. For 16-bit types, that of the row that this thread gives stmatrix.
  static __device__ uint32_t offset_of(int index) {
    const uint32_t thread = threadIdx.x % kGroupThreads;
    const Position first =
        kPaired ? place_of_matrix_row(thread, !T::kSwap) : place_of_accumulator(thread, index % 4);
    const Position further{0, index / 4 * 8};
    // The swizzle repeats every eight columns, so a thread needs few addresses and many constants.
    return T::kSwap ? offset(T::in_d(first + further)) : offset(first) + offset(further);
  }
};

}  // namespace tilewright::wgmma
