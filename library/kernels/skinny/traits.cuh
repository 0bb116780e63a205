// A skinny kernel's description, in the terms that its parts use.
#pragma once

#include <type_traits>

#include "kernels/elements.cuh"
#include "kernels/skinny/params.hpp"

namespace tilewright::skinny {

template <class Config>
struct Traits : Config {
  using Config::kKernel;
  using Accumulator = AccumulatorOf<kKernel.accumulator>;
  using KernelParams = std::conditional_t<kKernel.epilogue != nullptr, EpilogueParams, Params>;

  // The lanes of a tensor-core team are 8 groups of 4. A group reads one of every 8 rows of an
  // operand, and its lanes divide k. A thread on its own is one group of one.
  static constexpr bool kIsMma = kKernel.math == TW_MATH_MMA;
  static constexpr int kGroups = kIsMma ? 8 : 1;
  static constexpr int kGroupLanes = kIsMma ? 4 : 1;
  static constexpr int kTeamThreads = kGroups * kGroupLanes;

  static __device__ int group() { return static_cast<int>(threadIdx.x / kGroupLanes % kGroups); }
  static __device__ int lane_in_group() { return static_cast<int>(threadIdx.x % kGroupLanes); }
};

}  // namespace tilewright::skinny
