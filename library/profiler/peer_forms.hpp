// Which calls cuBLASLt's interface can express at all. Its heuristic decides the rest.
#pragma once

#include "tilewright/tilewright.h"

namespace tilewright::profiler {

// cuBLAS's callers run a row-major product as its transpose, which has the better kernels.
tw_gemm_args column_major(tw_gemm_args args);

// What it lacks for this call, to follow "cuBLASLt has no"; null if nothing. Every span and type of
// the call's values must be spelt out.
const char* missing_form(const tw_gemm_args& args);

}  // namespace tilewright::profiler
