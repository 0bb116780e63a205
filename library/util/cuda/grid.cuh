// The utilities' kernels loop over their work, so that no size meets a limit of the grid.
#pragma once

#include <cstdint>

namespace tilewright::util {

constexpr int kThreads = 256;
constexpr int kMostBlocks = 1024;

constexpr int64_t divide_up(int64_t count, int64_t part) { return (count + part - 1) / part; }

constexpr unsigned blocks_for(int64_t items, int64_t items_per_block = kThreads) {
  const int64_t blocks = divide_up(items, items_per_block);
  return static_cast<unsigned>(blocks < kMostBlocks ? blocks : kMostBlocks);
}

__device__ inline int64_t first_item() { return int64_t{blockIdx.x} * kThreads + threadIdx.x; }

__device__ inline int64_t item_stride() { return int64_t{gridDim.x} * kThreads; }

}  // namespace tilewright::util
