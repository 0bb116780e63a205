// --mode=enumerate and --device-info.
#pragma once

#include <ostream>

#include "sweep/kernel_filter.hpp"

namespace tilewright::profiler {

// A line for each: its name, then its properties as flags.
void list_kernels(const Kernels& kernels, std::ostream& out);

// Throws if there is none.
void list_gpus(std::ostream& out);

}  // namespace tilewright::profiler
