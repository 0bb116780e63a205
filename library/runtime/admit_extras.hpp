// The checks at the door of a call's epilogue, scales, gate and groups.
#pragma once

#include "runtime/problem.hpp"
#include "runtime/registry.hpp"

namespace tilewright {

// Fails with TW_UNSUPPORTED unless the caller's weights become our A. `what` names the field.
void require_weights_in_a(const char* what, tw_operand weights, tw_order order);

// Null if no kernel was built with it.
const tw_epilogue* find_epilogue(const char* name, Registry registry);

// Adds the epilogue and the scales to a problem that has not been flipped.
void admit_extras(Problem& problem, const tw_gemm_args& args, Purpose purpose, Registry registry);

}  // namespace tilewright
