// The field of tw_gemm_args that belongs to one of the roles of tw_role_at().
#pragma once

#include <cstddef>

#include "tilewright/tilewright.h"

namespace tilewright {

// `Field` is float* for a role that the call writes, and tw_values for any other.
template <class Field>
Field& field_of(tw_gemm_args& args, const tw_role& role) {
  return *reinterpret_cast<Field*>(reinterpret_cast<std::byte*>(&args) + role.offset);
}

}  // namespace tilewright
