// What a kernel is, and the problems that it was built for.
#pragma once

#include <functional>
#include <set>
#include <string>
#include <string_view>
#include <vector>
#include "problem/problem.hpp"
#include "tilewright/tilewright.h"

namespace tilewright::profiler {

// Under CUTLASS's name. Each is both a flag and a column.
struct KernelProperty {
  enum class Kind { kNumber, kType, kOpClass };

  std::string name;
  std::string help;
  std::function<std::string(const tw_kernel&)> of;
  Kind kind = Kind::kNumber;
  const char* other_flags = "";                // Each after a comma.
  int32_t tw_shape::* cluster_side = nullptr;  // Set if a plan may choose the value.

  // The values that the kernel can run with.
  [[nodiscard]] std::vector<std::string> choices(const tw_kernel& kernel) const;

  // The values of the flag's list, spelt as `of` spells them. Throws std::invalid_argument.
  [[nodiscard]] std::vector<std::string> parse(std::string_view flag,
                                               const std::string& text) const;
};

// Whether a plan may choose the kernel's cluster. If not, the kernel's name gives it.
inline bool chooses_cluster(const tw_kernel& kernel) {
  return kernel.most_cluster.m * kernel.most_cluster.n > kernel.cluster.m * kernel.cluster.n;
}

// In the order of the columns.
const std::vector<KernelProperty>& kernel_properties();

// The problem without sizes that has the kernel's types, layout and arithmetic, for a D in this
// order.
Problem problem_of(const tw_kernel& kernel, tw_order order);

// The groups, the gate and the formula without which the kernel serves nothing.
EpilogueArguments required_by(const tw_kernel& kernel);

const std::set<std::string>& signatures_served_by(const tw_kernel& kernel);

}  // namespace tilewright::profiler
