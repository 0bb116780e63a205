// Asking the runtime for the driver's functions spares us a link to it, which a build machine may
// lack.
#pragma once

#include <cuda.h>

#include "runtime/launch/device.hpp"
#include "runtime/support/error.hpp"

namespace tilewright {

// `Function` must be the type that it had in this release of CUDA.
template <class Function>
Function* driver_function(const char* name, unsigned release = 12000) {
  void* found = nullptr;
  check_cuda(cudaGetDriverEntryPointByVersion(name, &found, release, cudaEnableDefault),
             "cudaGetDriverEntryPointByVersion");
  if (!found) fail(TW_NO_DEVICE, "the driver is too old: it lacks ", name);
  return reinterpret_cast<Function*>(found);
}

// Lets this thread make calls that a capture under way, here or in another thread, would forbid.
class RelaxedCapture {
 public:
  RelaxedCapture() { cudaThreadExchangeStreamCaptureMode(&mode_); }
  ~RelaxedCapture() { cudaThreadExchangeStreamCaptureMode(&mode_); }
  RelaxedCapture(const RelaxedCapture&) = delete;
  RelaxedCapture& operator=(const RelaxedCapture&) = delete;

 private:
  cudaStreamCaptureMode mode_ = cudaStreamCaptureModeRelaxed;
};

}  // namespace tilewright
