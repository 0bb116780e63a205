// A kernel that lets the next one in its stream start, and only then writes.
#pragma once

#include <cstdint>

#include "tilewright/tilewright.h"

namespace tilewright::test {

// Both arrays are on the device.
void copy_late(void** to, void* const* from, int64_t count, tw_stream stream);

}  // namespace tilewright::test
