#include "tilewright/util/cuda_error.hpp"

namespace tilewright::util {
namespace {

tw_status status_of(cudaError_t result) {
  switch (result) {
    case cudaErrorMemoryAllocation: return TW_OUT_OF_MEMORY;
    case cudaErrorNoDevice:
    case cudaErrorInsufficientDriver:
    case cudaErrorStubLibrary:
    case cudaErrorSystemDriverMismatch: return TW_NO_DEVICE;
    default: return TW_CUDA_ERROR;
  }
}

}  // namespace

void check_cuda(cudaError_t result, const std::string& call) {
  if (result == cudaSuccess) return;
  cudaGetLastError();  // Or the next launch would be blamed for it.
  throw Error(status_of(result), call + ": " + cudaGetErrorString(result));
}

}  // namespace tilewright::util
