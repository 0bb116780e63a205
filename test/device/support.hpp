// Streams, graphs and devices, for the tests that use CUDA directly.
#pragma once

#include <cuda_runtime_api.h>

#include <array>
#include <cstddef>
#include <functional>
#include <memory>
#include <vector>

#include "tilewright/util/cuda_error.hpp"

#define CHECK_CUDA(call) ::tilewright::util::check_cuda(call, #call)

namespace tilewright::test {

inline constexpr std::array kAllTypes = {TW_F64,  TW_F32,  TW_TF32, TW_F16,  TW_BF16,
                                         TW_E4M3, TW_E5M2, TW_S32,  TW_S8,   TW_U8,
                                         TW_S4,   TW_U4,   TW_B1,   TW_CF32, TW_CF64};

using Stream = std::unique_ptr<CUstream_st, decltype(&cudaStreamDestroy)>;

// The default stream does not order it, so work that strays there shows.
Stream make_stream();

int device_attribute(cudaDeviceAttr attribute);

// Skips the test unless the GPU has this much memory free.
void require_memory(size_t bytes);

class Graph {
 public:
  // Captures what `queue` puts into the stream.
  Graph(tw_stream stream, const std::function<void()>& queue);

  void launch(tw_stream stream) const;

  // The size of the grid of each of its kernels.
  [[nodiscard]] std::vector<int64_t> block_counts() const;

 private:
  std::unique_ptr<CUgraph_st, decltype(&cudaGraphDestroy)> graph_{nullptr, cudaGraphDestroy};
  std::unique_ptr<CUgraphExec_st, decltype(&cudaGraphExecDestroy)> instance_{nullptr,
                                                                             cudaGraphExecDestroy};
};

}  // namespace tilewright::test
