// Every flag, with its help and the others that it excludes.
#pragma once

#include <CLI/CLI.hpp>

#include "cli/options.hpp"

namespace tilewright::profiler {

// Parsing then writes into `options`.
void add_flags(CLI::App& app, Options& options);

}  // namespace tilewright::profiler
