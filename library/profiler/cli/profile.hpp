// A whole run, from the arguments to the exit status.
#pragma once

#include <ostream>
#include <string>
#include <vector>

#include "problem/problem.hpp"

namespace tilewright::profiler {

struct Console {
  std::ostream& out;
  std::ostream& err;
  bool out_is_terminal = false;
  bool err_is_terminal = false;
};

// A line for each: its name, then its properties as flags.
void list_kernels(const Kernels& kernels, std::ostream& out);

// Returns whether something ran and nothing failed. If not, `console.err` says why.
bool profile(const std::vector<std::string>& arguments, const Console& console);

}  // namespace tilewright::profiler
