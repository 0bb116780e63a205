// What each operand is filled with, and how large that makes the sums.
#pragma once

#include "problem/problem.hpp"
#include "tilewright/util/fill.hpp"
#include "util/harness/tensors.hpp"

namespace tilewright::profiler {

struct Moments {
  double mean;
  double deviation;
};

// The fills that are not random count as their first value.
Moments moments_of(const util::Distribution& distribution);

// Of A, B, C or the gate, which has this type.
util::Distribution distribution_for(tw_type operand, const Problem& problem);

util::Distribution distribution_for(const harness::Tensor& tensor, const Problem& problem);

// What a_scale and b_scale together multiply a sum by, on average.
double mean_scale(const Problem& problem);

// The root mean square of alpha times a scaled sum.
double typical_sum(const Problem& problem);

}  // namespace tilewright::profiler
