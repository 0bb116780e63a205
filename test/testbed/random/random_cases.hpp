// Cases of which every field is drawn at random.
#pragma once

#include <string>

#include "testbed/random/dice.hpp"

namespace tilewright::test {

// "KERNEL:SEED:NUMBER", with the seed in TILEWRIGHT_TEST_SEED. Nothing else decides the case.
std::string ticket_of(const tw_kernel& kernel, uint64_t number);

// It is fitted() to the kernel. Now and then it asks for something that the library may refuse.
Case random_case(const tw_kernel& kernel, Dice& dice);

// Each draws only what the case leaves open: the steps; or the ends, the gate and the inputs.
Case with_drawn_steps(Case product, Dice& dice);
void draw_the_rest(const tw_kernel& kernel, Case& product, Dice& dice);

}  // namespace tilewright::test
