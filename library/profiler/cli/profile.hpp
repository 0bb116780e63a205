// A whole run, from the arguments to the exit status.
#pragma once

#include <ostream>
#include <string>
#include <vector>

namespace tilewright::profiler {

struct Console {
  std::ostream& out;
  std::ostream& err;
  bool out_is_terminal = false;
  bool err_is_terminal = false;
};

// Returns whether something ran and nothing failed. If not, `console.err` says why.
bool profile(const std::vector<std::string>& arguments, const Console& console);

}  // namespace tilewright::profiler
