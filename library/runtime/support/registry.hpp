// The kernels of this build.
#pragma once

#include <span>

#include "kernels/entry.hpp"

namespace tilewright {

// In order of name, then of target.
using Registry = std::span<const KernelEntry* const>;

// Defined by the generator.
Registry built_kernels();

}  // namespace tilewright
