// What calls cost the host, beside cuBLASLt.
#pragma once

#include <ostream>
#include <vector>

#include "operands/gpu.hpp"
#include "problem/problem.hpp"

namespace tilewright::profiler {

// Prints the time to the first result, and each problem's time for a call. It must come before any
// other product in the process. Throws if a problem cannot run.
void report_host_time(const std::vector<Problem>& problems, const Gpu& gpu, std::ostream& out);

}  // namespace tilewright::profiler
