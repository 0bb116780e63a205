// Spares the host the selector's work for a problem that it met lately.
#pragma once

#include <array>
#include <mutex>

#include "runtime/algorithms/algorithm.hpp"

namespace tilewright {

// The problem without all that no plan depends on: the stream, conjugation, the values of the
// scalars, the epilogue's arguments, and of the addresses everything but their alignment. Its
// scratch memory is what the device can give. Algorithms plan for the key and never see the
// problem, so a cached plan is always the one that they would make afresh.
Problem plan_key(const Problem& problem, const Device& device);

// Direct-mapped, and of one device. A plan may be forgotten at any time.
class PlanCache {
 public:
  static constexpr int kSlotBits = 8;

  // Null if it is not there.
  [[nodiscard]] SharedPlan find(const Problem& key) const;
  void keep(const Problem& key, SharedPlan plan);

 private:
  struct Slot {
    SharedPlan plan;
    Problem key{};
  };

  mutable std::mutex mutex_;
  std::array<Slot, 1 << kSlotBits> slots_;
};

}  // namespace tilewright
