// Spares the host the selector's work for a problem that it met lately.
#pragma once

#include <array>
#include <mutex>
#include <optional>

#include "runtime/algorithms/tiled/plan.hpp"
#include "runtime/launch/device.hpp"

namespace tilewright {

// The problem without all that no plan depends on: the stream, conjugation, the values of the
// scalars, the epilogue's inputs, and of the addresses everything but their alignment. It cannot be
// launched. Its scratch memory is what the device can give.
Problem essence_of(const Problem& problem, const Device& device);

// Of one device. A plan may be forgotten at any time.
class RecentPlans {
 public:
  [[nodiscard]] std::optional<TiledPlan> find(const Problem& essence) const;
  void keep(const Problem& essence, const TiledPlan& plan);

  static constexpr int kSlotBits = 8;

 private:
  struct Slot {
    Problem essence;
    TiledPlan plan;
  };

  mutable std::mutex mutex_;
  std::array<std::optional<Slot>, 1 << kSlotBits> slots_;
};

}  // namespace tilewright
