// Brings what a kernel finds back to the host. A __device__ variable costs no allocation.
#pragma once

#include <cstddef>
#include <mutex>
#include <vector>

#include "tilewright/util/cuda_error.hpp"

namespace tilewright::util {

inline std::mutex findings_mutex;  // Gives the variables to one call at a time.

// What `data` holds once the stream's work is done.
template <class T>
std::vector<T> fetched(const T* data, size_t count, tw_stream stream) {
  std::vector<T> copy(count);
  if (count == 0) return copy;
  check_cuda(cudaMemcpyAsync(copy.data(), data, count * sizeof(T), cudaMemcpyDeviceToHost, stream),
             "cudaMemcpyAsync");
  check_cuda(cudaStreamSynchronize(stream), "cudaStreamSynchronize");
  return copy;
}

// Zeroes the first `count` of `variable`, lets `launch` queue their writer, and waits for them.
template <class Finding, class Launch>
std::vector<Finding> gather(const char* what, const Finding* variable, size_t count,
                            tw_stream stream, const Launch& launch) {
  const std::scoped_lock lock(findings_mutex);
  void* address = nullptr;
  // Without the cast, CUDA's template would take the pointer itself for the variable.
  check_cuda(cudaGetSymbolAddress(&address, static_cast<const void*>(variable)),
             "cudaGetSymbolAddress");
  check_cuda(cudaMemsetAsync(address, 0, count * sizeof(Finding), stream), "cudaMemsetAsync");
  launch();
  check_cuda(cudaGetLastError(), what);
  return fetched(static_cast<const Finding*>(address), count, stream);
}

}  // namespace tilewright::util
