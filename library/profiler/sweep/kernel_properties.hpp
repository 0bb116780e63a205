// A kernel's description under CUTLASS's names. Each property is both a flag and a column.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "tilewright/tilewright.h"

namespace tilewright::profiler {

struct KernelProperty {
  enum class Kind { kNumber, kType, kOpClass };

  const char* name;
  const char* help;
  std::string (*of)(const tw_kernel&);
  Kind kind = Kind::kNumber;
  const char* other_flag = nullptr;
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

}  // namespace tilewright::profiler
