// Cuts a problem into parts that fit a kernel's 32-bit indices, and the scratch for repacking.
#pragma once

#include "runtime/algorithms/tiled/copies.hpp"
#include "runtime/problem/problem.hpp"

namespace tilewright {

// Kernels index with int, and a last tile may reach past the edge.
constexpr int64_t kLongestSide = int64_t{1} << 30;
constexpr int64_t kMostWork = int64_t{1} << 30;  // Of a schedule.

// A kernel writes partial sums only if k is split, so every range of k runs as a parallel split.
constexpr int kLeastSlices = 2;

// The largest part. Most problems are one.
struct Panel {
  int64_t m;
  int64_t n;
  int64_t batches;     // Or groups.
  size_t a_bytes = 0;  // Scratch for the copy; 0 if the operand needs none.
  size_t b_bytes = 0;

  // If there are several, a panel has one batch, and keeps its running total in scratch memory.
  int64_t k_ranges = 1;

  bool a_on_demand = false;  // Its copy is seldom made.
  bool b_on_demand = false;

  [[nodiscard]] size_t scratch_bytes() const { return a_bytes + b_bytes; }
  [[nodiscard]] size_t likely_a_bytes() const { return a_on_demand ? 0 : a_bytes; }
  [[nodiscard]] size_t likely_b_bytes() const { return b_on_demand ? 0 : b_bytes; }

  // For each panel and range of k, on average. Copies on demand do not count.
  [[nodiscard]] size_t bytes_copied(const Problem& problem) const;

  // They are whole k-tiles, and as even as can be. None is longer than the first.
  [[nodiscard]] Range k_range(int64_t index, int64_t k, const tw_kernel& kernel) const;

  [[nodiscard]] int64_t longest_k(int64_t k, const tw_kernel& kernel) const {
    return k_ranges == 1 ? k : k_range(0, k, kernel).count;
  }
};

class PanelChooser {
 public:
  // A gated problem must be stacked. `split` is the way of splitting k that the plan must keep.
  explicit PanelChooser(const Problem& problem, tw_split split = TW_SPLIT_AUTO)
      : problem_(problem),
        may_cut_k_(problem.may_split() && (split == TW_SPLIT_AUTO || split == TW_SPLIT_PARALLEL)) {}

  // The fastest panel that fits the problem's scratch budget or, if none does, the smallest.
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
  [[nodiscard]] tw_shape unit_of(const tw_kernel& kernel, int rows, int columns) const;
  [[nodiscard]] bool fits(const Panel& panel, const tw_kernel& kernel) const;
  [[nodiscard]] double bytes_moved(const Panel& panel, const tw_kernel& kernel) const;

  // Halves one side, or returns false if the panel's indices fit.
  bool cut_for_indices(Panel& panel, const tw_kernel& kernel) const;
  // Keeps its ranges of k.
  [[nodiscard]] Panel cut_to_fit(Panel panel, const tw_kernel& kernel) const;

  const Problem& problem_;
  bool may_cut_k_;
  Known of_threads_;
  Known of_vectors_;
};

}  // namespace tilewright
