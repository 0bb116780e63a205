// A build of libtilewright.so, opened at run time.
#pragma once

#include <string>
#include <vector>

#include "tilewright/tilewright.h"

namespace tilewright::python {

// It is never closed, because the GPU may still be running its kernels.
class Library {
  struct Symbol {
    void* address;

    template <class Function>
    operator Function*() const {
      return reinterpret_cast<Function*>(address);
    }
  };

  [[nodiscard]] Symbol symbol(const char* name) const;

  void* handle_;  // First, because the functions are looked up in it.

 public:
  explicit Library(const std::string& path);

  [[nodiscard]] std::vector<std::string> kernels() const;

  // Only a capture needs tw_graph_retain, so it is looked up then. False if that or the call fails.
  [[nodiscard]] bool graph_retain(tw_stream stream, void (*release)(void*), void* context) const;

  decltype(&tw_gemm) gemm = symbol("tw_gemm");
  decltype(&tw_epilogue_find) epilogue_find = symbol("tw_epilogue_find");
  decltype(&tw_kernel_count) kernel_count = symbol("tw_kernel_count");
  decltype(&tw_kernel_at) kernel_at = symbol("tw_kernel_at");
  decltype(&tw_last_error) last_error = symbol("tw_last_error");
  decltype(&tw_status_name) status_name = symbol("tw_status_name");
};

}  // namespace tilewright::python
