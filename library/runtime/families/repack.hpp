// Aligned copies of operands, for the families that need them.
#pragma once

#include "runtime/families/family.hpp"

namespace tilewright {

void repack(const Repack& a, const Repack& b, const Queue& queue);

}  // namespace tilewright
