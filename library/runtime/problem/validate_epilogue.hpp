// Checks a call's epilogue, scales and gate.
#pragma once

#include "runtime/problem/problem.hpp"
#include "runtime/support/registry.hpp"

namespace tilewright {

// Fails with TW_UNSUPPORTED unless the caller's weights become our A. `what` names the field.
void require_weights_in_a(const char* what, tw_operand weights, tw_order order);

// Null if no kernel was built with it.
const tw_epilogue* find_epilogue(const char* name, Registry registry);

// Adds the epilogue and the scales to a problem that has not been flipped.
void validate_epilogue(Problem& problem, const tw_gemm_args& args, Purpose purpose,
                       Registry registry);

}  // namespace tilewright
