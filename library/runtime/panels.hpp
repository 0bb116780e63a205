// Cuts a problem into parts that fit a kernel's 32-bit indices, and the scratch for repacking.
#pragma once

#include "runtime/copies.hpp"
#include "runtime/problem.hpp"

namespace tilewright {

// Kernels index with int, and a last tile may reach past the edge.
constexpr int64_t kLongestSide = int64_t{1} << 30;
constexpr int64_t kMostWork = int64_t{1} << 30;  // Of a schedule.

// The largest part. Most problems are one.
struct Panel {
  int64_t m;
  int64_t n;
  int64_t batches;
  size_t a_bytes = 0;  // Scratch for the copy; 0 if the operand needs none.
  size_t b_bytes = 0;

  [[nodiscard]] size_t scratch_bytes() const { return a_bytes + b_bytes; }
};

class PanelChooser {
 public:
  // A gated problem must be stacked.
  explicit PanelChooser(const Problem& problem) : problem_(problem) {}

  // The largest panel that fits the problem's scratch limit or, if none does, the smallest.
  Panel choose(const tw_kernel& kernel) {
    const Known& known = known_for(kernel);
    return known.kernel && read_alike(*known.kernel, kernel) ? known.whole : search(kernel);
  }

 private:
  // A problem that is one panel for a kernel is so for all that read alike.
  struct Known {
    const tw_kernel* kernel = nullptr;
    Panel whole{};
  };

  Known& known_for(const tw_kernel& kernel) {
    return kernel.alignment < kVectorBytes ? of_threads_ : of_vectors_;
  }

  Panel search(const tw_kernel& kernel);
  [[nodiscard]] Panel measured(Panel panel, const tw_kernel& kernel) const;

  const Problem& problem_;
  Known of_threads_;
  Known of_vectors_;
};

}  // namespace tilewright
