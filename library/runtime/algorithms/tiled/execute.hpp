// Queues all the grids of a call.
#pragma once

#include "runtime/algorithms/tiled/plan.hpp"
#include "runtime/launch/device.hpp"

namespace tilewright {

// For a problem that multiplies something, with a plan from select() and the memory that it needs.
void multiply(const Problem& problem, const TiledPlan& plan, std::byte* scratch,
              const Device& device);

// For one that does not, but is not empty: D = epilogue(beta * C).
void scale(const Problem& problem, const Device& device);

// For a grouped problem: zeroes the tokens of D that are in no group.
void clear_ungrouped(const Problem& problem, const Device& device);

}  // namespace tilewright
