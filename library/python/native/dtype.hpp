// The element types that an array can have, as the frameworks and DLPack name them.
#pragma once

#include "runtime/problem/types.hpp"

namespace tilewright::python {

struct Dtype {
  tw_type type;
  const char* name;  // In PyTorch, and in NumPy or ml_dtypes.
  uint8_t dlpack_code;
  bool is_in_numpy;
};

}  // namespace tilewright::python

#include "dtypes.hpp"  // Emitted: kDtypes.
