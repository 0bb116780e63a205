// The graph that a stream is capturing.
#pragma once

#include <cuda_runtime_api.h>

#include <cstdint>
#include <span>
#include <vector>

namespace tilewright {

bool is_capturing(cudaStream_t stream);

// As it stands when this is made.
class Capture {
 public:
  explicit Capture(cudaStream_t stream);

  // No other capture of the process has it.
  [[nodiscard]] uint64_t id() const { return id_; }

  // The node that was captured last. Null unless the next node will depend on exactly one.
  [[nodiscard]] cudaGraphNode_t last_node() const {
    return dependencies_.size() == 1 ? dependencies_[0] : nullptr;
  }

  // One of `nodes` that is sure to have run before the stream's next node does, or null.
  [[nodiscard]] cudaGraphNode_t find_ancestor(std::span<const cudaGraphNode_t> nodes) const;

  // See tw_graph_retain().
  void retain(cudaHostFn_t release, void* context) const;

 private:
  uint64_t id_ = 0;
  cudaGraph_t graph_ = nullptr;
  std::vector<cudaGraphNode_t> dependencies_;
};

}  // namespace tilewright
