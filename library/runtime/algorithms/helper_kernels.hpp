// Launches of the helper kernels that every build has.
#pragma once

#include "runtime/launch/grid.hpp"
#include "runtime/problem/problem.hpp"

namespace tilewright {

void clear_words(uint32_t* words, size_t bytes, const Queue& queue);

// D = epilogue(alpha * the sum of the slices + beta * C). There may be no slices. `entry` is any
// kernel with the problem's epilogue, and matters only if it has one.
void reduce(const Problem& problem, const KernelEntry* entry, const Strided& sums, int slices,
            const Queue& queue);

// For a grouped problem: zeroes the tokens of D that are in no group.
void clear_ungrouped(const Problem& problem, const Queue& queue);

}  // namespace tilewright
