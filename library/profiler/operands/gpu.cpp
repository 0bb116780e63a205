#include "operands/gpu.hpp"

#include <string>

#include "problem/call.hpp"
#include "tilewright/util/cuda_error.hpp"

namespace tilewright::profiler {
namespace {

void check_gpu(cudaError_t result, int index) {
  util::check_cuda(result, "cannot use GPU " + std::to_string(index));
}

double gigahertz(cudaDeviceAttr clock, int index) {
  int kilohertz = 0;
  check_gpu(cudaDeviceGetAttribute(&kilohertz, clock, index), index);
  return kilohertz / 1e6;
}

}  // namespace

GpuInfo::GpuInfo(int index) {
  check_gpu(cudaGetDeviceProperties(&properties, index), index);
  const double bytes_a_cycle = 2.0 * properties.memoryBusWidth / 8;  // On both of its edges.
  roofline = {.architecture = 10 * properties.major + properties.minor,
              .sm_count = properties.multiProcessorCount,
              .clock_ghz = gigahertz(cudaDevAttrClockRate, index),
              .peak_gb_per_s = gigahertz(cudaDevAttrMemoryClockRate, index) * bytes_a_cycle};
}

Gpu::Gpu(int index) : GpuInfo(index) {
  make_current(index);
  cudaStream_t created = nullptr;
  util::check_cuda(cudaStreamCreate(&created), "cudaStreamCreate");
  stream.reset(created);
  workspace.reset(kWorkspaceBytes);
}

void Gpu::wait() const {
  util::check_cuda(cudaStreamSynchronize(stream.get()), "cudaStreamSynchronize");
}

void make_current(int gpu_index) { check_gpu(cudaSetDevice(gpu_index), gpu_index); }

}  // namespace tilewright::profiler
