// Puts the operands of one call into the C API's arguments.
#pragma once

#include "operands.hpp"
#include "runtime/problem/roles.hpp"
#include "util/harness/roles.hpp"

namespace tilewright::python {

// Fills in the sizes, and the fields of all operands but a formula's.
void describe(const Operands& operands, tw_gemm_args& args);

// Empty if there is no such operand.
tw_values values_of(const Operands& operands, std::string_view name);

}  // namespace tilewright::python
