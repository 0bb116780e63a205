// A grid-stride loop, so that a helper's grid may have any size.
#pragma once

#include <cstdint>

namespace tilewright::helpers {

template <class Visit>
__device__ void for_each_in_grid(int64_t count, Visit visit) {
  const int64_t threads = int64_t{gridDim.x} * blockDim.x;
#pragma unroll 1
  for (int64_t index = int64_t{blockIdx.x} * blockDim.x + threadIdx.x; index < count;
       index += threads) {
    visit(index);
  }
}

}  // namespace tilewright::helpers
