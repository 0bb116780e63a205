// All that an emitted test includes. GoogleTest stays out of it, so that one compiles at once.
#pragma once

#include "tilewright/tilewright.h"

namespace tilewright::test {

// What decides the shapes at which a kernel's code changes its path.
struct Geometry {
  const char* name;
  tw_shape tile;  // Registering makes it the part of D that a block writes; see tile_of().
  tw_shape cluster;
  int stages;
  tw_shape least_tile;
  tw_shape most_cluster;
  const tw_kernel* described = nullptr;  // Registering sets it, for the types and the variant.
};

// Registers the tests of every level, in a suite that has the kernel's name.
bool register_kernel_tests(Geometry kernel);

}  // namespace tilewright::test
