// Choosing kernels: by name in configure.py's syntax, and by their properties.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "problem/problem.hpp"
#include "sweep/kernel_properties.hpp"
#include "tilewright/tilewright.h"

namespace tilewright::profiler {

// Shell-style, for a whole name; or a signature.
struct Pattern {
  std::string text;
  std::string origin;  // For messages: a flag, or "file:line".
};

struct KernelFilter {
  std::vector<Pattern> wanted;  // None: all.
  std::vector<Pattern> ignored;
  std::vector<std::pair<const KernelProperty*, std::vector<std::string>>> properties;
  bool automatic = true;  // Whether the library's own choice is timed.
  bool each = false;      // Whether each kernel that passes is.

  [[nodiscard]] bool narrows() const {
    return !wanted.empty() || !ignored.empty() || !properties.empty();
  }

  // The clusters that are asked for and that the kernel takes. If none is asked for, one of zeros.
  [[nodiscard]] std::vector<tw_shape> clusters_for(const tw_kernel& kernel) const;
};

// Commas and white space separate patterns, and in a file # starts a comment. A listing of kernels
// is a file of their names. Both throw if there is no pattern, or too many, or one is too long.
std::vector<Pattern> patterns_of_flag(const std::string& flag, const std::string& text);
std::vector<Pattern> patterns_of_file(const std::string& path);

// Throws std::runtime_error, which says why, if a pattern matches no kernel or none is left.
Kernels filter_kernels(const Kernels& kernels, const KernelFilter& filter);

}  // namespace tilewright::profiler
