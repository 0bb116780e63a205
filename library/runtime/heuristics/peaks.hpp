// The most that a GPU can do in a cycle.
#pragma once

#include "runtime/launch/device.hpp"
#include "tilewright/tilewright.h"

namespace tilewright {

// An SM's real multiply-adds, with the instruction of a kernel that does not use wgmma.
float peak_of(const tw_kernel& kernel, const Device& device);

// The memory's bytes.
float bandwidth_of(const Device& device);

}  // namespace tilewright
