// The cases that every kernel is tested with.
#pragma once

#include <span>
#include <vector>

#include "testbed/case.hpp"
#include "testbed/kernel_tests.hpp"

namespace tilewright::test {

using Cases = std::vector<Case>;

constexpr int32_t kWidthUnit = 8;

// One test.
struct CaseList {
  const char* name;
  Cases (*make)(const Geometry&);
  bool (*applies)(const tw_kernel&) = nullptr;  // To every kernel, if it is null.
};

std::span<const CaseList> case_lists();

// Those that a plan may give the kernel, its own first.
std::vector<tw_shape> clusters_of(const Geometry& kernel);

// Draws every field of its cases, from the seed in TILEWRIGHT_TEST_SEED.
Cases random_cases(const Geometry& kernel);

}  // namespace tilewright::test
