// What an instance file hands to the registry.
#pragma once

#include "tilewright/tilewright.h"

namespace tilewright {

struct Family;  // The host half of a family, in runtime/families/family.hpp.

struct KernelEntry {
  tw_kernel description;
  const Family* family;  // Of a tiled kernel; otherwise null.
  const void* policy;    // The family's own Policy.
  const void* function;  // A __global__ function of the family's Params.

  // With an epilogue: gives the __global__ function that runs it after a parallel split.
  const void* (*reducer)() = nullptr;

  // With the fused epilogue: the name of the same kernel without it, which may not be built.
  const char* plain_twin = nullptr;
};

}  // namespace tilewright
