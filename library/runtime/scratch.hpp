// A call's scratch memory.
#pragma once

#include "runtime/device.hpp"
#include "runtime/problem.hpp"

namespace tilewright {

// The caller's, or memory from the pool that goes back to it in stream order.
class Scratch {
 public:
  Scratch(size_t bytes, const Resources& resources, const Device& device);
  ~Scratch();
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;

  [[nodiscard]] std::byte* data() const { return static_cast<std::byte*>(data_); }

 private:
  void* data_;
  tw_stream stream_;
  bool pooled_ = false;
};

}  // namespace tilewright
