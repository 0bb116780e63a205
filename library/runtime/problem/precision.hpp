// The checks of a call's types, arithmetic and scalars.
#pragma once

#include "kernels/complex.hpp"
#include "tilewright/tilewright.h"

namespace tilewright {

struct Precision {
  tw_type a;
  tw_type b;
  tw_type accumulator;
  tw_type output;
};

// Fills in the defaults. Fails with TW_UNSUPPORTED for types that no kernel can have together.
Precision validate_precision(const tw_gemm_args& args);

tw_type validate_type(const char* name, tw_type type, tw_type otherwise);

// Rounds it as a kernel with this output will see it. One on the device becomes 1.
Complex<double> validate_scalar(const char* name, const tw_scalar& scalar, double otherwise,
                                tw_type output);

}  // namespace tilewright
