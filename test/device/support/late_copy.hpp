// A kernel that lets the next one in its stream start, and only then writes.
#pragma once

#include <cstddef>

#include "tilewright/tilewright.h"

namespace tilewright::test {

// Both places are on the device.
void copy_late(void* to, const void* from, size_t bytes, tw_stream stream);

}  // namespace tilewright::test
