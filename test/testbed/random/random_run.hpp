// Runs random cases on every kernel in turn, from several threads, each with its own stream.
#pragma once

#include "testbed/testbed.hpp"

namespace tilewright::test {

// Launches a prepared call with this plan, and says whether all went right.
using Trial = testing::AssertionResult (*)(Testbed&, const Gemm&, const Plan&);

// Those that the current GPU runs, each in its best build. Skips the test if there are none.
std::vector<const tw_kernel*> kernels_of_this_gpu();

// Prints what the cases reached, and fails the test if that is not everything.
// TILEWRIGHT_TEST_CASES sets their count, and TILEWRIGHT_TEST_CASE picks one by its ticket.
void run_random_cases(Trial trial);

}  // namespace tilewright::test
