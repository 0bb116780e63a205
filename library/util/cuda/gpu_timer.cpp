#include "tilewright/util/gpu_timer.hpp"

#include "tilewright/util/cuda_error.hpp"

namespace tilewright::util {
namespace {

cudaEvent_t create_event() {
  cudaEvent_t event = nullptr;
  check_cuda(cudaEventCreate(&event), "cudaEventCreate");
  return event;
}

}  // namespace

GpuTimer::GpuTimer() : start_(create_event()), stop_(create_event()) {}

void GpuTimer::start(tw_stream stream) {
  check_cuda(cudaEventRecord(start_.get(), stream), "cudaEventRecord");
}

void GpuTimer::stop(tw_stream stream) {
  check_cuda(cudaEventRecord(stop_.get(), stream), "cudaEventRecord");
}

void GpuTimer::stop_and_wait(tw_stream stream) {
  stop(stream);
  check_cuda(cudaEventSynchronize(stop_.get()), "cudaEventSynchronize");
}

double GpuTimer::duration(int iterations) const {
  if (iterations < 1) throw Error(TW_INVALID_ARGUMENT, "iterations must be at least 1");
  check_cuda(cudaEventSynchronize(stop_.get()), "cudaEventSynchronize");
  float milliseconds = 0;
  check_cuda(cudaEventElapsedTime(&milliseconds, start_.get(), stop_.get()),
             "cudaEventElapsedTime");
  return static_cast<double>(milliseconds) / iterations;
}

void GpuTimer::Destroy::operator()(CUevent_st* event) const noexcept { cudaEventDestroy(event); }

}  // namespace tilewright::util
