// The numbers that a case multiplies, which depend on the kernel's types.
#pragma once

#include "testbed/case.hpp"
#include "tilewright/util/fill.hpp"
#include "tilewright/util/reference.hpp"

namespace tilewright::test {

// The case's scalars, made fit for the types of `args`: real for real types, and whole for s32. For
// a narrower integer, alpha is scaled so that a typical sum lands well within its range.
void set_scalars(tw_gemm_args& args, const Case& product);

struct Distributions {
  util::Distribution a, b, c;
};

Distributions distributions_of(const tw_gemm_args& args, Data data);

util::Tolerance tolerance_of(const tw_gemm_args& args, Data data);

}  // namespace tilewright::test
