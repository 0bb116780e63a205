// The cases that every kernel is tested with.
#pragma once

#include <span>
#include <vector>

#include "testbed/case.hpp"
#include "testbed/kernel_tests.hpp"

namespace tilewright::test {

using Cases = std::vector<Case>;

// One test.
struct CaseList {
  const char* name;
  Cases (*make)(const Geometry&);
  bool (*applies)(const tw_kernel&) = nullptr;  // Null: to every kernel.
};

// Those that apply to the kernel.
std::vector<CaseList> case_lists(const Geometry& kernel);

std::span<const CaseList> special_case_lists();   // For some types, layouts and schedules.
std::span<const CaseList> epilogue_case_lists();  // For steps, gates and formulas.
std::span<const CaseList> layer_case_lists();     // For block scales and groups.
std::span<const CaseList> skinny_case_lists();    // For products with short sides.

// The list's cases that the kernel can run. What its variants take, and a case leaves open, is
// drawn at random. A fused kernel keeps the plain cases too.
Cases cases_for(const Geometry& kernel, const CaseList& list);

// Those that a plan may give the kernel, its own first.
std::vector<tw_shape> clusters_of(const Geometry& kernel);

// The kernel's first random cases that name it, and that the library may not refuse.
Cases random_cases(const Geometry& kernel);

}  // namespace tilewright::test
