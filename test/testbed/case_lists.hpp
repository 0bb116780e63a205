// The cases that every kernel is tested with.
#pragma once

#include <vector>

#include "testbed/case.hpp"
#include "testbed/kernel_tests.hpp"

namespace tilewright::test {

using Cases = std::vector<Case>;

// A narrowed tile is a multiple of this.
constexpr int32_t width_unit(const Geometry& kernel) {
  return kernel.least_tile.m < kernel.tile.m ? kernel.least_tile.m : kernel.least_tile.n;
}

// One test.
struct CaseList {
  const char* name;
  Cases (*make)(const Geometry&);
};

std::vector<CaseList> case_lists(const tw_kernel& kernel);

// Those of them that depend on its types or its variant.
std::vector<CaseList> special_case_lists(const tw_kernel& kernel);

// Those that a plan may give the kernel, its own first.
std::vector<tw_shape> clusters_of(const Geometry& kernel);

// Draws every field of its cases, from the seed in TILEWRIGHT_TEST_SEED.
Cases random_cases(const Geometry& kernel);

}  // namespace tilewright::test
