// Follows a call's launches through the schedulers that the kernels would run.
#pragma once

#include <string>

#include "sanitized/made_up_gpus.hpp"
#include "tilewright/tilewright.hpp"

namespace tilewright::test {

// Launches on a made-up GPU. Empty if every k-tile of every tile of D is taken exactly once, within
// the call's SMs and scratch memory.
std::string fault_in_launches(const Gemm& args, const Plan& plan);

// For a schedule that is too long to follow.
bool ends_within_the_product(const Launch& launch);

}  // namespace tilewright::test
