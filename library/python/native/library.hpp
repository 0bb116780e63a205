// A build of libtilewright.so, opened at run time.
#pragma once

#include <string>
#include <vector>

#include "tilewright/tilewright.h"

namespace tilewright::python {

// It is never closed, because the GPU may still be running its kernels.
class Library {
  void* handle_;

  template <class Function>
  Function* function(const char* name) const {
    return reinterpret_cast<Function*>(symbol(name));
  }
  void* symbol(const char* name) const;

 public:
  explicit Library(const std::string& path);

  [[nodiscard]] std::vector<std::string> kernels() const;

#define TW_FUNCTION(name) decltype(::name)* name = function<decltype(::name)>(#name)
  TW_FUNCTION(tw_gemm);
  TW_FUNCTION(tw_select);
  TW_FUNCTION(tw_launch);
  TW_FUNCTION(tw_epilogue_find);
  TW_FUNCTION(tw_kernel_count);
  TW_FUNCTION(tw_kernel_at);
  TW_FUNCTION(tw_last_error);
  TW_FUNCTION(tw_status_name);
#undef TW_FUNCTION
};

}  // namespace tilewright::python
