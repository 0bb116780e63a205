// Reads an epilogue's inputs. Loading and widening are apart, so that many loads can be in flight.
#pragma once

#include "kernels/elements.cuh"
#include "kernels/epilogue/extras.hpp"

namespace tilewright::epilogue {

// A thread's values of one input. `index_of(i)` must lie within it, even for an element beyond D.
template <int kCount>
struct Loaded {
  uint32_t bits[kCount];

  template <class IndexOf>
  __device__ void load(const Input& input, IndexOf index_of) {
    if (input.is_wide()) {
      load_as<uint32_t>(input, index_of);
    } else {
      load_as<uint16_t>(input, index_of);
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
  __device__ void load_as(const Input& input, IndexOf index_of) {
#pragma unroll
    for (int i = 0; i < kCount; ++i) bits[i] = static_cast<const Storage*>(input.data)[index_of(i)];
  }
};

__device__ inline Loaded<1> load_scalar(const Input& input, int64_t batch) {
  Loaded<1> loaded{__float_as_uint(input.value)};
  if (input.data) loaded.load(input, [&](int) { return input.index(0, 0, batch); });
  return loaded;
}

}  // namespace tilewright::epilogue
