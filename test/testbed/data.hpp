// The numbers that a case multiplies, which depend on the kernel's types.
#pragma once

#include "testbed/case.hpp"
#include "tilewright/util/fill.hpp"
#include "tilewright/util/reference.hpp"

namespace tilewright::test {

// The case's scalars, made fit for the types of `args`: real for real types, and whole for s32.
// Alpha is scaled by a power of two, so that a typical sum lands well within a narrow result's
// range, and where an activation bends.
void set_scalars(tw_gemm_args& args, const Case& product);

struct Distributions {
  util::Distribution a, b, c;
};

Distributions distributions_of(const tw_gemm_args& args, Data data);

// None is 0 or 1, so leaving one out or applying it twice shows.
util::Distribution scales_for(Data data, double factor);

// For a bias, or an input of a formula.
util::Distribution terms_for(Data data, double factor);

util::Tolerance tolerance_of(const tw_gemm_args& args, Data data);

}  // namespace tilewright::test
