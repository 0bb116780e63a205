// The ways to divide a design's streamed side among blocks that could be the fastest.
#pragma once

#include <array>

#include "runtime/algorithms/skinny/design.hpp"

namespace tilewright::skinny {

// Each is a number of parts, with the mode in which they meet if that side is k.
class Divisions {
 public:
  // `whole` has one part. They keep what `wanted` has chosen.
  Divisions(const Design& whole, const Problem& problem, Split wanted, const Device& device);

  [[nodiscard]] const Split* begin() const { return all_.data(); }
  [[nodiscard]] const Split* end() const { return all_.data() + count_; }

 private:
  void add(tw_split mode, int64_t parts) { all_.at(count_++) = {mode, static_cast<int>(parts)}; }

  std::array<Split, 5> all_;
  size_t count_ = 0;
};

}  // namespace tilewright::skinny
