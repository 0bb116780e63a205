// Asking the runtime for the driver's functions spares us a link to it, which a build machine may
// lack.
#pragma once

#include <cuda.h>

#include "runtime/device.hpp"
#include "runtime/error.hpp"

namespace tilewright {

template <class Function>
Function* driver_function(const char* name) {
  void* found = nullptr;
  check_cuda(cudaGetDriverEntryPointByVersion(name, &found, 12000, cudaEnableDefault),
             "cudaGetDriverEntryPointByVersion");
  if (!found) fail(TW_NO_DEVICE, "the driver is too old: it lacks ", name);
  return reinterpret_cast<Function*>(found);
}

}  // namespace tilewright
