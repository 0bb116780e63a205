#include "runtime/support/error.hpp"

namespace tilewright {

ThreadText& last_error() {
  thread_local ThreadText message;
  return message;
}

}  // namespace tilewright

const char* tw_last_error() { return tilewright::last_error().c_str(); }

const char* tw_status_name(tw_status status) {
  switch (status) {
    case TW_SUCCESS: return "TW_SUCCESS";
    case TW_INVALID_ARGUMENT: return "TW_INVALID_ARGUMENT";
    case TW_NO_KERNEL: return "TW_NO_KERNEL";
    case TW_UNSUPPORTED: return "TW_UNSUPPORTED";
    case TW_WORKSPACE_TOO_SMALL: return "TW_WORKSPACE_TOO_SMALL";
    case TW_NO_DEVICE: return "TW_NO_DEVICE";
    case TW_OUT_OF_MEMORY: return "TW_OUT_OF_MEMORY";
    case TW_CUDA_ERROR: return "TW_CUDA_ERROR";
  }
  return "not a tw_status";
}
