#include "device/support/support.hpp"

#include <cuda.h>

#include <algorithm>
#include <string>

#include "testbed/device_test.hpp"

namespace tilewright::test {

Stream make_stream() {
  cudaStream_t stream = nullptr;
  CHECK_CUDA(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  return {stream, cudaStreamDestroy};
}

int device_attribute(cudaDeviceAttr attribute) {
  int device = 0;
  int value = 0;
  CHECK_CUDA(cudaGetDevice(&device));
  CHECK_CUDA(cudaDeviceGetAttribute(&value, attribute, device));
  return value;
}

int64_t free_bytes() {
  size_t available = 0;
  size_t total = 0;
  CHECK_CUDA(cudaDeviceSynchronize());
  CHECK_CUDA(cudaMemGetInfo(&available, &total));
  return static_cast<int64_t>(available);
}

const tw_kernel* repacking_kernel() {
  const auto repacks = [](const tw_kernel& k) {
    return k.alignment > 2 && tw_type_bits(k.a_type) == 16;
  };
  return std::ranges::max(runnable_kernels("16-bit kernel that repacks", repacks), {},
                          &tw_kernel::math);
}

void require_memory(size_t bytes) {
  if (const auto available = static_cast<size_t>(free_bytes()); available < bytes) {
    skip("needs " + std::to_string(bytes >> 20) + " MiB of GPU memory, and " +
         std::to_string(available >> 20) + " are free");
  }
}

Graph cloned(const Graph& graph) {
  cudaGraph_t clone = nullptr;
  CHECK_CUDA(cudaGraphClone(&clone, graph.get()));
  return Graph(clone);
}

Graph nested(const Graph& graph) {
  cudaGraph_t parent = nullptr;
  cudaGraphNode_t child = nullptr;
  CHECK_CUDA(cudaGraphCreate(&parent, 0));
  CHECK_CUDA(cudaGraphAddChildGraphNode(&child, parent, nullptr, 0, graph.get()));
  return Graph(parent);
}

std::vector<int64_t> block_counts(const Graph& graph) {
  // The runtime's own function knows only this program's kernels, and not a shared library's.
  auto* get_launch =
      from_driver<decltype(cuGraphKernelNodeGetParams)>("cuGraphKernelNodeGetParams");
  size_t count = 0;
  CHECK_CUDA(cudaGraphGetNodes(graph.get(), nullptr, &count));
  std::vector<cudaGraphNode_t> nodes(count);
  CHECK_CUDA(cudaGraphGetNodes(graph.get(), nodes.data(), &count));
  std::vector<int64_t> counts;
  for (cudaGraphNode_t node : nodes) {
    cudaGraphNodeType type{};
    CHECK_CUDA(cudaGraphNodeGetType(node, &type));
    if (type != cudaGraphNodeTypeKernel) continue;
    CUDA_KERNEL_NODE_PARAMS launch{};
    EXPECT_EQ(get_launch(node, &launch), CUDA_SUCCESS);
    counts.push_back(int64_t{launch.gridDimX} * launch.gridDimY * launch.gridDimZ);
  }
  return counts;
}

}  // namespace tilewright::test
