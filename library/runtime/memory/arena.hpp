// The one block of scratch memory that a call has, as its plans divide it.
#pragma once

#include <cstddef>
#include <utility>

namespace tilewright {

// A plan takes its own buffers and passes a copy to each child. So children that run one after
// another use the same bytes.
class Arena {
 public:
  explicit Arena(std::byte* data) : next_(data) {}

  // All but a plan's last buffer must be a multiple of kScratchAlignment.
  std::byte* take(size_t bytes) { return std::exchange(next_, next_ + bytes); }

 private:
  std::byte* next_;
};

}  // namespace tilewright
