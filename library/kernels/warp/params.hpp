// What the host and a warp-level kernel agree on.
#pragma once

#include "kernels/arguments.hpp"
#include "kernels/entry.hpp"
#include "kernels/scheduler.hpp"

namespace tilewright::warp {

// Derived in generator/families/warp.py.
struct Policy {
  int a_pitch;    // Bytes from one line of a stage to the next.
  int a_swizzle;  // The bytes that a swizzle keeps together; 0 if the lines are padded instead.
  int a_bytes;
  int b_pitch;
  int b_swizzle;
  int b_bytes;
  int patch_columns;  // Of the shared memory through which a warp's sums leave.
  int patch_bytes;
  bool asynchronous;  // Loads are by cp.async, and not through registers.
  int blocks_per_sm;
};

struct Params {
  View a;  // The distances of these two are in bytes.
  View b;
  Output output;
  Partials partials;
  Schedule schedule;
  int k;
  bool conjugate_a;
  bool conjugate_b;
};

extern const Family kFamily;

}  // namespace tilewright::warp
