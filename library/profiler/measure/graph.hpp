// Work that was captured once, and is queued at almost no cost to the host.
#pragma once

#include <cuda_runtime_api.h>

#include <functional>

#include "operands/owned.hpp"
#include "tilewright/tilewright.h"
#include "tilewright/util/cuda_error.hpp"

namespace tilewright::profiler {

class Graph {
 public:
  Graph() = default;

  // Holds what `queue_work` queues on the stream, none of which runs yet.
  Graph(tw_stream stream, const std::function<void()>& queue_work) {
    using Captured = Owned<cudaGraph_t, cudaGraphDestroy>;
    util::check_cuda(cudaStreamBeginCapture(stream, cudaStreamCaptureModeThreadLocal),
                     "cudaStreamBeginCapture");
    cudaGraph_t captured = nullptr;
    try {
      queue_work();
    } catch (...) {
      cudaStreamEndCapture(stream, &captured);  // The next problem needs the stream.
      const Captured abandoned(captured);
      throw;
    }
    util::check_cuda(cudaStreamEndCapture(stream, &captured), "cudaStreamEndCapture");
    const Captured graph(captured);
    cudaGraphExec_t executable = nullptr;
    util::check_cuda(cudaGraphInstantiateWithFlags(&executable, graph.get(), 0),
                     "cudaGraphInstantiateWithFlags");
    executable_.reset(executable);
  }

  // Or else the first queue() does, and takes longer.
  void upload(tw_stream stream) const {
    util::check_cuda(cudaGraphUpload(executable_.get(), stream), "cudaGraphUpload");
  }

  void queue(tw_stream stream) const {
    util::check_cuda(cudaGraphLaunch(executable_.get(), stream), "cudaGraphLaunch");
  }

 private:
  Owned<cudaGraphExec_t, cudaGraphExecDestroy> executable_;
};

}  // namespace tilewright::profiler
