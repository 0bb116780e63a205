#include "cli/listings.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cstring>

#include "formats/text.hpp"
#include "operands/gpu.hpp"
#include "tilewright/util/cuda_error.hpp"

namespace tilewright::profiler {

void list_kernels(const Kernels& kernels, std::ostream& out) {
  size_t width = 0;
  for (const tw_kernel* kernel : kernels) width = std::max(width, std::strlen(kernel->name));
  for (const tw_kernel* kernel : kernels) {
    std::string line = fmt::format("{:<{}}  sm_{} ", kernel->name, width, kernel->target);
    for (const KernelProperty& property : kernel_properties()) {
      line += fmt::format(" --{}={}", property.name, fmt::join(property.choices(*kernel), ","));
    }
    print_line(out, line);
  }
}

void list_gpus(std::ostream& out) {
  int count = 0;
  util::check_cuda(cudaGetDeviceCount(&count), "found no GPU");
  for (int index = 0; index < count; ++index) {
    const auto [gpu, roofline] = GpuInfo(index);
    print_line(out, fmt::format("GPU {}: {}, sm_{}", index, gpu.name, roofline.architecture));
    print_line(out, fmt::format("  {} SMs at up to {:.2f} GHz, with {} KiB of shared memory each",
                                roofline.sm_count, roofline.clock_ghz,
                                gpu.sharedMemPerMultiprocessor >> 10));
    print_line(
        out, fmt::format("  {} MiB of memory at {:.0f} GB/s, and {} KiB of L2 cache",
                         gpu.totalGlobalMem >> 20, roofline.peak_gb_per_s, gpu.l2CacheSize >> 10));
    for (int i = 1; const char* type = tw_type_name(static_cast<tw_type>(i)); ++i) {
      if (const auto peak = roofline.peak_gflops(static_cast<tw_type>(i))) {
        print_line(
            out, fmt::format("  {:<4} up to {:.1f} {}", type, *peak / 1e3,
                             util::is_integer(static_cast<tw_type>(i)) ? "Tera-op/s" : "TFLOP/s"));
      }
    }
  }
}

}  // namespace tilewright::profiler
