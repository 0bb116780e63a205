// What holds between flags: defaults that depend on others, and combinations that make no sense.
#pragma once

#include "flags.hpp"
#include "options.hpp"

namespace tilewright::profiler {

// Once `flags` have been parsed into `options`. Throws std::runtime_error, which names the flags.
void apply_rules(const Flags& flags, Options& options);

}  // namespace tilewright::profiler
