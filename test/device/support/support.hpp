// Streams, graphs and devices, for the tests that use CUDA directly.
#pragma once

#include <cuda_runtime_api.h>

#include <array>
#include <cstddef>
#include <functional>
#include <memory>
#include <vector>

#include "tilewright/tilewright.h"
#include "tilewright/util/cuda_error.hpp"
#include "tilewright/util/graph.hpp"

#define CHECK_CUDA(call) ::tilewright::util::check_cuda(call, #call)

namespace tilewright::test {

inline constexpr std::array kAllTypes = {TW_F64,  TW_F32,  TW_TF32, TW_F16,  TW_BF16,
                                         TW_E4M3, TW_E5M2, TW_S32,  TW_S8,   TW_U8,
                                         TW_S4,   TW_U4,   TW_B1,   TW_CF32, TW_CF64};

using Stream = std::unique_ptr<CUstream_st, decltype(&cudaStreamDestroy)>;

// The default stream does not order it, so work that strays there shows.
Stream make_stream();

int device_attribute(cudaDeviceAttr attribute);

template <class Function>
Function* from_driver(const char* name, unsigned release = 12000) {
  void* found = nullptr;
  CHECK_CUDA(cudaGetDriverEntryPointByVersion(name, &found, release, cudaEnableDefault));
  return reinterpret_cast<Function*>(found);
}

constexpr int64_t kMiB = 1 << 20;

// Of the GPU's memory, once all its work is done.
int64_t free_bytes();

// A fast 16-bit kernel that copies operands whose lines are not aligned. Skips the test if there is
// none.
const tw_kernel* repacking_kernel();

// Skips the test unless the GPU has this much memory free.
void require_memory(size_t bytes);

using util::Graph;

// Each is made from the graph, and does not need it afterwards.
Graph cloned(const Graph& graph);
Graph nested(const Graph& graph);

// The size of the grid of each of its kernels.
std::vector<int64_t> block_counts(const Graph& graph);

}  // namespace tilewright::test
