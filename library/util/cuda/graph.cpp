#include "tilewright/util/graph.hpp"

#include <cuda_runtime_api.h>

#include "tilewright/util/cuda_error.hpp"

namespace tilewright::util {
namespace {

cudaGraph_t capture(tw_stream stream, const std::function<void()>& queue_work) {
  check_cuda(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal), "cudaStreamBeginCapture");
  cudaGraph_t graph = nullptr;
  try {
    queue_work();
  } catch (...) {
    // A capture that is left open would make the stream useless.
    if (cudaStreamEndCapture(stream, &graph) == cudaSuccess) cudaGraphDestroy(graph);
    throw;
  }
  check_cuda(cudaStreamEndCapture(stream, &graph), "cudaStreamEndCapture");
  return graph;
}

}  // namespace

Graph::Graph(tw_stream stream, const std::function<void()>& queue_work)
    : Graph(capture(stream, queue_work)) {}

Graph::Graph(cudaGraph_t graph) : graph_(graph) {
  cudaGraphExec_t instance = nullptr;
  check_cuda(cudaGraphInstantiateWithFlags(&instance, graph, 0), "cudaGraphInstantiateWithFlags");
  instance_.reset(instance);
}

void Graph::upload(tw_stream stream) const {
  check_cuda(cudaGraphUpload(instance_.get(), stream), "cudaGraphUpload");
}

void Graph::launch(tw_stream stream) const {
  check_cuda(cudaGraphLaunch(instance_.get(), stream), "cudaGraphLaunch");
}

void Graph::Destroy::operator()(cudaGraph_t graph) const { cudaGraphDestroy(graph); }
void Graph::Destroy::operator()(cudaGraphExec_t instance) const { cudaGraphExecDestroy(instance); }

}  // namespace tilewright::util
