// Reads an epilogue's inputs. Widening is a separate call, so that many loads can be in flight.
#pragma once

#include "kernels/elements.cuh"
#include "kernels/epilogue/arguments.hpp"

namespace tilewright::epilogue {

// A thread's values of one input. `first + index_of(i)` must lie within it, even for an element
// beyond D.
template <int kCount>
struct Loaded {
  uint32_t bits[kCount];

  template <class IndexOf>
  __device__ void load(const Input& input, int64_t first, IndexOf index_of) {
    if (input.is_wide()) {
      load_as(static_cast<const uint32_t*>(input.data) + first, index_of);
    } else {
      load_as(static_cast<const uint16_t*>(input.data) + first, index_of);
    }
  }

  __device__ void widen(const Input& input, float (&values)[kCount]) const {
    const int shift = input.type == TW_BF16 ? 16 : 0;
#pragma unroll
    for (int i = 0; i < kCount; ++i) {
      values[i] = input.type == TW_F16 ? Element<TW_F16>::widen(static_cast<uint16_t>(bits[i]))
                                       : __uint_as_float(bits[i] << shift);
    }
  }

 private:
  template <class Storage, class IndexOf>
  __device__ void load_as(const Storage* first, IndexOf index_of) {
    asm("" : "+l"(first));  // Otherwise the compiler computes every address from scratch.
    __builtin_assume(__isGlobal(first));
#pragma unroll
    for (int i = 0; i < kCount; ++i) bits[i] = first[index_of(i)];
  }
};

__device__ inline Loaded<1> load_scalar(const Input& input, int64_t batch) {
  Loaded<1> loaded{__float_as_uint(input.value)};
  if (input.data) loaded.load(input, input.index(0, 0, batch), [](int) { return 0; });
  return loaded;
}

}  // namespace tilewright::epilogue
