// The library's own device memory, in stream-ordered pools that are private to it.
#pragma once

#include <cstddef>

#include "runtime/launch/device.hpp"

namespace tilewright {

// What the pool keeps when the program synchronises.
constexpr size_t kPoolBytes = size_t{256} << 20;

// The time to map what a call takes beyond that, and to unmap it again. Measured on an H100.
constexpr double microseconds_to_map(size_t bytes) {
  return bytes > kPoolBytes ? 2.5 * static_cast<double>((bytes - kPoolBytes) >> 20) : 0;
}

// Both fail with TW_OUT_OF_MEMORY if there is not so much, and need a RelaxedCapture.

// For work in a stream that is not capturing. Free it there with cudaFreeAsync().
void* allocate_for_stream(size_t bytes, cudaStream_t stream, const Device& device);

// For any stream, at once. Free it with cudaFree(), which does not wait for a pool's memory.
void* allocate_for_graph(size_t bytes, const Device& device);

// Gives what is not in use back to CUDA, on every device.
void trim_pools();

}  // namespace tilewright
