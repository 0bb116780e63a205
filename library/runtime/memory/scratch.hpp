// A call's scratch memory.
#pragma once

#include <optional>

#include "runtime/launch/device.hpp"
#include "runtime/launch/driver.hpp"
#include "runtime/problem/problem.hpp"

namespace tilewright {

struct GraphBlock;

// It has one of three owners:
// - the caller, who gave a workspace or an allocator;
// - the graph, if the stream is capturing one. The memory is no node of it, so the graph can be
//   cloned, nested and instantiated like one of kernels alone;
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
  GraphBlock* of_graph_ = nullptr;
};

// CUDA tells of a graph's end on a thread that may not call it, so a later call must do this. It
// costs next to nothing if no graph has ended.
void free_scratch_of_ended_graphs();

}  // namespace tilewright
