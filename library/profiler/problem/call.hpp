// A problem as arguments of the C API, and what the library says about them without a GPU.
#pragma once

#include <string>
#include <vector>

#include "problem/problem.hpp"
#include "tilewright/tilewright.hpp"

namespace tilewright::profiler {

constexpr size_t kWorkspaceBytes = size_t{256} << 20;

// The layout with each of its matrices on a multiple of 256 bytes.
util::Layout spaced(util::Layout layout);

// The whole call without its memory, which is enough to plan it.
class PlanningCall : public Gemm {
 public:
  explicit PlanningCall(Problem problem);
  PlanningCall(const PlanningCall&) = delete;
  PlanningCall& operator=(const PlanningCall&) = delete;

 private:
  Problem problem_;
  std::vector<tw_input> formula_inputs_;
};

// Empty if the library has no such products at any size; tw_last_error() then says why.
std::string signature_of(const Problem& problem);

// Those of `kernels` that serve the problem's signature.
Kernels kernels_serving(const Problem& problem, const Kernels& kernels);

inline bool serves(const tw_kernel& kernel, const Problem& problem) {
  return !kernels_serving(problem, {&kernel}).empty();
}

}  // namespace tilewright::profiler
