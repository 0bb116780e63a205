// TILEWRIGHT_RECORD=FILE writes a program's distinct calls as a workload for the profiler.
#pragma once

#include <string>

#include "runtime/problem/problem.hpp"

namespace tilewright {

// Adds the call to the file unless it is there, or the variable was unset at the first call. The
// problem must multiply something. Fails with TW_INVALID_ARGUMENT if the file cannot be written.
void record(const tw_gemm_args& args, const Problem& problem);

// The call's line in that file.
std::string row_of(const tw_gemm_args& args, const Problem& problem);

}  // namespace tilewright
