// The optional tensors of a call, as the library lists them, and their fields in tw_gemm_args.
#pragma once

#include <cstddef>
#include <vector>

#include "tilewright/tilewright.h"

namespace tilewright::profiler {

inline std::vector<const tw_role*> roles_with(tw_effect effect) {
  std::vector<const tw_role*> roles;
  for (size_t i = 0; const tw_role* role = tw_role_at(i); ++i) {
    if (role->effect == effect) roles.push_back(role);
  }
  return roles;
}

// `Field` is float* for a role that the call writes, and tw_values for any other.
template <class Field>
Field& field_of(tw_gemm_args& args, const tw_role& role) {
  return *reinterpret_cast<Field*>(reinterpret_cast<std::byte*>(&args) + role.offset);
}

}  // namespace tilewright::profiler
