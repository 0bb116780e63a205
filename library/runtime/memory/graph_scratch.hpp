// Scratch memory for a captured call. It belongs to the graph, and is no node of it, so the graph
// can be cloned, nested and instantiated like one of kernels alone.
#pragma once

#include <cstddef>

#include "runtime/launch/device.hpp"

namespace tilewright {

struct GraphBlock;

// Holds a block while one call is captured. Later calls of that capture get the block again if they
// depend on this one.
class GraphScratch {
 public:
  // Fails with TW_OUT_OF_MEMORY if there is not so much. It needs a RelaxedCapture.
  GraphScratch(size_t bytes, cudaStream_t stream, const Device& device);
  ~GraphScratch();
  GraphScratch(const GraphScratch&) = delete;
  GraphScratch& operator=(const GraphScratch&) = delete;

  [[nodiscard]] void* data() const;

 private:
  cudaStream_t stream_;
  GraphBlock* block_ = nullptr;
};

// CUDA tells of a graph's end on a thread that may not call it, so a later call must do this. It
// costs next to nothing if no graph has ended.
void free_scratch_of_ended_graphs();

}  // namespace tilewright
