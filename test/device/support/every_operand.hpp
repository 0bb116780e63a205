// Tries the kernels' own activations on every normal f32.
#pragma once

#include "tilewright/tilewright.h"

namespace tilewright::test {

// As a share of the operand, before the result is rounded to `d_type`.
float worst_error_of(tw_activation activation, tw_type d_type);

}  // namespace tilewright::test
