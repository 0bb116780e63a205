// The most that a GPU can do in a cycle.
#pragma once

#include "runtime/launch/device.hpp"
#include "tilewright/tilewright.h"

namespace tilewright {

constexpr float kSchedulers = 4;  // Of an SM. Each issues an instruction of one of its warps.

inline bool sums_doubles(const tw_kernel& kernel) {
  return kernel.accumulator == TW_F64 || kernel.accumulator == TW_CF64;
}

// In one multiply-add of the kernel's elements.
float real_products(const tw_kernel& kernel);

// An SM's time for a multiply-add of the kernel's elements, real or complex. It is not for wgmma.
float cycles_per_product(const tw_kernel& kernel, const Device& device);

// The memory's bytes.
float bandwidth_of(const Device& device);

}  // namespace tilewright
