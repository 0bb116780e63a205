// What the parts of a warp-level kernel all need to know of it.
#pragma once

#include <type_traits>

#include "kernels/elements.cuh"
#include "kernels/this_thread.cuh"
#include "kernels/warp/geometry.hpp"

namespace tilewright::warp {

// Hides where a value came from. The compiler would otherwise take the arithmetic that uses it
// apart, and keep many results in registers for the whole mainloop, which has none to spare.
template <class T>
__device__ T opaque(T value) {
  if constexpr (sizeof(T) == 8) {  // NOLINT(bugprone-branch-clone): it does not read an asm.
    asm volatile("" : "+l"(value));
  } else {
    asm volatile("" : "+r"(value));
  }
  return value;
}

template <class T>
T real_part(T);
template <class T>
T real_part(Complex<T>);

template <class Config>
struct Traits : Config {
  using Config::kKernel;
  using Config::kPolicy;
  using Sum = SumOf<kKernel.accumulator>;
  using Params = std::conditional_t<kKernel.grouped != 0 || kKernel.epilogue != nullptr,
                                    VariantParams, warp::Params>;

  // The first is A's, and the second a gate's.
  static constexpr int kProducts = Config::Epilogue::kProducts;
  static constexpr Position kTileOfD{kKernel.tile.m / kProducts, kKernel.tile.n};

  static constexpr Geometry kGeometry =
      Geometry::of(kKernel, kPolicy, Element<kKernel.a_type>::kBits,
                   Element<kKernel.accumulator>::kBits, kProducts);
  static constexpr int kSums = kGeometry.sums.count();  // Of each product.
  static constexpr int kSliceDepth = kKernel.tile.k / kKernel.warps.k;
  static constexpr int kSliceThreads = kKernel.threads / kKernel.warps.k;

  // Complex sums keep their real parts before their imaginary ones, as the instructions left them.
  // To pair them all up at once would take more registers than there are.
  static constexpr int kParts = kKernel.a_type == TW_CF32 || kKernel.a_type == TW_CF64 ? 2 : 1;
  using Part = decltype(real_part(Sum{}));
  using Sums = Part[kProducts * kParts * kSums];
  static_assert(kProducts == 1 || kParts == 1);

  static __device__ Sum sum_at(const Sums& sums, int product, int index) {
    if constexpr (kParts == 2) {
      return {sums[index], sums[kSums + index]};
    } else {
      return sums[product * kSums + index];
    }
  }

  // With A's own strides, the compiler can see that the two walk alike.
  static __device__ View weights(const Params& params, int product) {
    if constexpr (kProducts == 2) {
      const View& gate = params.gate;
      if (product == 1) return {gate.data, params.a.ld, params.a.batch_stride, gate.addresses};
    }
    return params.a;
  }

  static __device__ unsigned lane() { return this_thread() % kLanes; }

  static __device__ int slice() {
    return kKernel.warps.k == 1 ? 0 : static_cast<int>(this_thread() / kSliceThreads);
  }

  // Of the warp's part of the tile.
  static __device__ Position warp_corner() {
    const unsigned warp = this_thread() % kSliceThreads / kLanes;
    return {static_cast<int>(warp % kKernel.warps.m) * kGeometry.sums.a.extent,
            static_cast<int>(warp / kKernel.warps.m) * kGeometry.sums.b.extent};
  }
};

template <int kBytes>
__device__ auto plain_bits() {
  if constexpr (kBytes == 16) return uint4{};
  if constexpr (kBytes == 8) return uint2{};
  if constexpr (kBytes == 4) return uint32_t{};
  if constexpr (kBytes == 2) return uint16_t{};
  if constexpr (kBytes == 1) return uint8_t{};
}

// `kCount` values that move in one access.
template <class T, int kCount>
struct alignas(kCount * sizeof(T)) Run {
  using Bits = decltype(plain_bits<kCount * sizeof(T)>());

  // Global memory needs these two: the compiler may turn an assignment into one for each value.
  __device__ void load(const Run* from) {
    const Bits bits = __ldcg(reinterpret_cast<const Bits*>(from));
    memcpy(values, &bits, sizeof(Bits));
  }

  __device__ void store(Run* to) const {
    Bits bits;
    memcpy(&bits, values, sizeof(Bits));
    __stwb(reinterpret_cast<Bits*>(to), bits);
  }

  T values[kCount];
};

template <class T>
__device__ T* in_shared(uint32_t address) {
  return static_cast<T*>(__cvta_shared_to_generic(address));
}

// For a pointer whose origin the compiler has lost, and that it would take for a generic one.
template <class T>
__device__ T* in_global(T* pointer) {
  __builtin_assume(__isGlobal(pointer));
  return pointer;
}

}  // namespace tilewright::warp
