// The skinny algorithm's model of time, in cycles.
#pragma once

#include "runtime/algorithms/skinny/design.hpp"
#include "runtime/algorithms/skinny/warp_work.hpp"

namespace tilewright::skinny {

// For the designs that divide one whole design among more or fewer blocks.
class CostModel {
 public:
  CostModel(const Design& whole, const Problem& problem, const Operands& operands,
            const Device& device);

  // Its shared memory must fit the device.
  [[nodiscard]] float estimate(const Design& design) const;

 private:
  [[nodiscard]] float reduction(const Design& design, float waves) const;

  const Problem& problem_;
  const Device& device_;
  Work turn_;     // To load and multiply a tile.
  Work finish_;   // To reduce and store a tile of D.
  float cached_;  // An SM's time to receive a tile from the cache.
  float stored_;  // And to send it a tile of D.
  float reads_;   // The memory's time for all of A and B.
  float writes_;
  float hottest_;  // The share of the blocks that read the same tile of an operand.
  float panels_;
};

// No design of these kernels is likely to take less. Infinite if there are none.
float least_cycles(Registry kernels, const Problem& problem, const Device& device);

}  // namespace tilewright::skinny
