// Turns a valid call into one that no careful program would make.
#pragma once

#include "testbed/random/dice.hpp"

namespace tilewright::test {

// Gives a few fields extreme values. Pointers that the host reads stay valid, or become null.
void make_hostile(Gemm& args, Plan& plan, Dice& dice);

}  // namespace tilewright::test
