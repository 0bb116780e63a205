#include "runtime/panels.hpp"

#include <algorithm>
#include <numeric>

#include "kernels/arithmetic.hpp"
#include "runtime/split.hpp"

namespace tilewright {
namespace {

bool has_block_scales(const tw_kernel& kernel) {
  return kernel.arithmetic == TW_ARITHMETIC_BLOCKSCALE;
}

int unit_of_k(const tw_kernel& kernel) {
  return std::lcm(kernel.tile.k, has_block_scales(kernel) ? BlockScales::kSide : 1);
}

bool halve(int64_t& side, int64_t unit) {
  if (side <= unit) return false;
  side = ceil_div(side, 2 * unit) * unit;
  return true;
}

// Of the longer copy, or else of the other operand. A side of `unit` is not cut.
bool halve_m_or_n(Panel& panel, tw_shape unit) {
  const bool keeps_sums = panel.k_ranges > 1;  // Which shrink with either side.
  const bool cuts_a = (panel.a_bytes > 0 || keeps_sums) && panel.m > unit.m;
  const bool cuts_b = (panel.b_bytes > 0 || keeps_sums) && panel.n > unit.n;
  if (cuts_a && (!cuts_b || panel.a_bytes >= panel.b_bytes)) return halve(panel.m, unit.m);
  return cuts_b && halve(panel.n, unit.n);
}

// The fewest slices, and the running total.
size_t least_sums_bytes(const Panel& panel, const tw_kernel& kernel) {
  return (kLeastSlices + 1) * slice_bytes(panel, kernel);
}

// Cutting k makes a panel write and read partial sums. Cutting m or n makes it read the other
// operand again, or copy it again if both are copied, which costs several times as much.
bool is_best_cut_along_k(const Panel& panel, const tw_kernel& kernel) {
  const size_t copies_per_sum = panel.a_bytes > 0 && panel.b_bytes > 0 ? 4 : 16;
  return panel.scratch_bytes() / copies_per_sum >= least_sums_bytes(panel, kernel);
}

size_t least_scratch_bytes(const Panel& panel, const tw_kernel& kernel) {
  return panel.scratch_bytes() + (panel.k_ranges > 1 ? least_sums_bytes(panel, kernel) : 0);
}

}  // namespace

Range Panel::k_range(int64_t index, int64_t k, const tw_kernel& kernel) const {
  const int64_t unit = unit_of_k(kernel);
  const auto start = [&](int64_t at) {
    return std::min(ceil_div(at * ceil_div(k, unit), k_ranges) * unit, k);
  };
  return {start(index), start(index + 1) - start(index)};
}

Panel PanelChooser::measured(Panel panel, const tw_kernel& kernel) const {
  const Range k{0, panel.longest_k(problem_.k(), kernel)};
  const auto bytes = [&](const Matrix& whole, int64_t side, int64_t batches) {
    if (!needs_copy(whole, kernel)) return size_t{0};
    return copy_bytes(whole.block({0, side}, k, {0, batches}), kernel);
  };
  const int products = problem_.products();
  panel.a_bytes = products * bytes(problem_.a, panel.m / products, panel.batches);
  panel.b_bytes = bytes(problem_.b.transposed(), panel.n, problem_.grouped ? 1 : panel.batches);
  return panel;
}

// A cut must not fall inside a block of scales, nor between a row and that of its gate.
tw_shape PanelChooser::unit_of(const tw_kernel& kernel, int rows, int columns) const {
  const int together = problem_.products() * (has_block_scales(kernel) ? BlockScales::kSide : 1);
  return {std::lcm(rows, together), columns, 0};
}

bool PanelChooser::cut_for_indices(Panel& panel, const tw_kernel& kernel) const {
  const tw_shape unit = unit_of(kernel, kernel.tile.m, kernel.tile.n);
  const int64_t tiles_m = ceil_div<int64_t>(panel.m, kernel.tile.m);
  const int64_t tiles_n = ceil_div<int64_t>(panel.n, kernel.tile.n);
  // A group may begin one more tile.
  const int64_t columns = problem_.grouped ? tiles_n + panel.batches : tiles_n * panel.batches;
  const bool too_many = tiles_m * columns > kMostWork;
  if (too_many && !problem_.grouped && halve(panel.batches, 1)) return true;
  if (panel.m > kLongestSide || (too_many && tiles_m >= tiles_n)) return halve(panel.m, unit.m);
  return (panel.n > kLongestSide || too_many) && halve(panel.n, unit.n);
}

bool PanelChooser::cut_k(Panel& panel, const tw_kernel& kernel) const {
  const int64_t most = ceil_div<int64_t>(problem_.k(), unit_of_k(kernel)) / kLeastSlices;
  if (!may_cut_k_ || panel.k_ranges >= most) return false;
  panel.k_ranges = std::min(2 * panel.k_ranges, most);
  return true;
}

// The order of the cuts does not depend on the budget. So a workspace of the size that a plan asked
// for leads to the same panel again.
bool PanelChooser::cut_for_scratch(Panel& panel, const tw_kernel& kernel) const {
  const bool weights_are_larger = panel.a_bytes >= panel.b_bytes;
  if ((!problem_.grouped || weights_are_larger) && halve(panel.batches, 1)) return true;
  if (is_best_cut_along_k(panel, kernel) && cut_k(panel, kernel)) return true;
  // Cuts between tiles keep the tiles full, and the alignment of whatever is not copied.
  if (halve_m_or_n(panel, unit_of(kernel, kernel.tile.m, kernel.tile.n))) return true;
  if (problem_.may_split()) return cut_k(panel, kernel);
  // Only the side of a copy is cut here, so it may be cut anywhere.
  return halve_m_or_n(panel, unit_of(kernel, 1, 1)) ||
         (panel.a_bytes > 0 && halve(panel.batches, 1));
}

Panel PanelChooser::search(const tw_kernel& kernel) {
  const size_t budget = problem_.resources.scratch_budget();
  Panel panel = measured({problem_.m(), problem_.n(), problem_.a.batches}, kernel);
  if (panel.scratch_bytes() <= budget && panel.m * panel.n * problem_.batches() <= kMostWork) {
    known_for(kernel) = {&kernel, panel};
    return panel;
  }

  while (cut_for_indices(panel, kernel)) panel = measured(panel, kernel);
  Panel smallest = panel;
  while (least_scratch_bytes(smallest, kernel) > budget && cut_for_scratch(panel, kernel)) {
    panel = measured(panel, kernel);
    if (least_scratch_bytes(panel, kernel) < least_scratch_bytes(smallest, kernel)) {
      smallest = panel;
    }
  }
  return smallest;
}

}  // namespace tilewright
