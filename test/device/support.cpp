#include "device/support.hpp"

#include <cuda.h>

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

void require_memory(size_t bytes) {
  size_t available = 0;
  size_t total = 0;
  CHECK_CUDA(cudaMemGetInfo(&available, &total));
  if (available < bytes) {
    skip("needs " + std::to_string(bytes >> 20) + " MiB of GPU memory, and " +
         std::to_string(available >> 20) + " are free");
  }
}

Graph::Graph(tw_stream stream, const std::function<void()>& queue) {
  const auto end_capture = [&] {
    cudaGraph_t graph = nullptr;
    const cudaError_t result = cudaStreamEndCapture(stream, &graph);
    graph_.reset(graph);
    return result;
  };
  CHECK_CUDA(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));  // The strictest.
  try {
    queue();
  } catch (...) {
    end_capture();  // One left open would fail every later test.
    throw;
  }
  CHECK_CUDA(end_capture());
  cudaGraphExec_t instance = nullptr;
  CHECK_CUDA(cudaGraphInstantiateWithFlags(&instance, graph_.get(), 0));
  instance_.reset(instance);
}

void Graph::launch(tw_stream stream) const { CHECK_CUDA(cudaGraphLaunch(instance_.get(), stream)); }

std::vector<int64_t> Graph::block_counts() const {
  // The runtime's own function knows only this program's kernels, and not a shared library's.
  decltype(cuGraphKernelNodeGetParams)* get_launch = nullptr;
  CHECK_CUDA(cudaGetDriverEntryPointByVersion("cuGraphKernelNodeGetParams",
                                              reinterpret_cast<void**>(&get_launch), 12000,
                                              cudaEnableDefault));
  size_t count = 0;
  CHECK_CUDA(cudaGraphGetNodes(graph_.get(), nullptr, &count));
  std::vector<cudaGraphNode_t> nodes(count);
  CHECK_CUDA(cudaGraphGetNodes(graph_.get(), nodes.data(), &count));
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
