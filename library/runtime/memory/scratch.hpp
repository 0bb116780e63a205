// A call's scratch memory.
#pragma once

#include <optional>

#include "runtime/launch/driver.hpp"
#include "runtime/memory/graph_scratch.hpp"
#include "runtime/problem/problem.hpp"

namespace tilewright {

// It has one of three owners:
// - the caller, who gave a workspace or an allocator;
// - the graph, if the stream is capturing one;
// - the stream, until the call's work is done. It then goes back to the pool.
class Scratch {
 public:
  // Fails with TW_OUT_OF_MEMORY if there is not so much.
  Scratch(size_t bytes, const Resources& resources, const Device& device);
  ~Scratch();
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;

  [[nodiscard]] std::byte* data() const { return static_cast<std::byte*>(data_); }

 private:
  void* data_;
  tw_stream stream_;
  std::optional<RelaxedCapture> relaxed_;  // Set if the memory is not the caller's.
  std::optional<GraphScratch> of_graph_;
};

}  // namespace tilewright
