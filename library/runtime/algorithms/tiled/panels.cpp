#include "runtime/algorithms/tiled/panels.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "kernels/arithmetic.hpp"
#include "runtime/algorithms/tiled/split.hpp"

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

size_t least_scratch_bytes(const Panel& panel, const tw_kernel& kernel) {
  return panel.scratch_bytes() + (panel.k_ranges > 1 ? least_sums_bytes(panel, kernel) : 0);
}

}  // namespace

// Panels are taken row by row, and a copy that the next one needs too is not made again.
size_t Panel::bytes_copied(const Problem& problem) const {
  const size_t a = likely_a_bytes();
  const size_t b = likely_b_bytes();
  if (k_ranges > 1) return a + b;
  if (n < problem.n()) return a / ceil_div(problem.n(), n) + b;
  return m < problem.m() ? a + b / ceil_div(problem.m(), m) : a + b;
}

Range Panel::k_range(int64_t index, int64_t k, const tw_kernel& kernel) const {
  const int64_t unit = unit_of_k(kernel);
  const auto start = [&](int64_t at) {
    return std::min(ceil_div(at * ceil_div(k, unit), k_ranges) * unit, k);
  };
  return {start(index), start(index + 1) - start(index)};
}

Panel PanelChooser::measured(Panel panel, const tw_kernel& kernel) const {
  const Range k{0, panel.longest_k(problem_.k(), kernel)};
  const auto bytes = [&](const Matrix& whole, int64_t side, int64_t batches, bool& on_demand) {
    if (!needs_copy(whole, kernel)) return size_t{0};
    const Matrix part = whole.block({0, side}, k, {0, batches});
    on_demand = is_copied_on_demand(part, kernel);
    return copy_bytes(part, kernel);
  };
  const int products = problem_.products();
  panel.a_bytes =
      products * bytes(problem_.a, panel.m / products, panel.batches, panel.a_on_demand);
  panel.b_bytes = bytes(problem_.b.transposed(), panel.n, problem_.grouped ? 1 : panel.batches,
                        panel.b_on_demand);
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

bool PanelChooser::fits(const Panel& panel, const tw_kernel& kernel) const {
  return least_scratch_bytes(panel, kernel) <= problem_.resources.scratch_budget();
}

// The order of the cuts does not depend on the budget. So a workspace of the size that a plan asked
// for leads to the same panel again.
Panel PanelChooser::cut_to_fit(Panel panel, const tw_kernel& kernel) const {
  const auto cut = [&] {
    const bool weights_are_larger = panel.a_bytes >= panel.b_bytes;
    if ((!problem_.grouped || weights_are_larger) && halve(panel.batches, 1)) return true;
    // Cuts between tiles keep the tiles full, and the alignment of whatever is not copied.
    if (halve_m_or_n(panel, unit_of(kernel, kernel.tile.m, kernel.tile.n))) return true;
    if (problem_.may_split()) return false;
    // Where k must stay whole, a copy may fill only part of a tile. Much less would never finish.
    constexpr int kParts = 8;
    const tw_shape part =
        unit_of(kernel, ceil_div(kernel.tile.m, kParts), ceil_div(kernel.tile.n, kParts));
    return halve_m_or_n(panel, part) || (panel.a_bytes > 0 && halve(panel.batches, 1));
  };
  do {
    panel = measured(panel, kernel);
  } while (!fits(panel, kernel) && cut());
  return panel;
}

// For one batch. Cutting m or n reads and copies the other operand again, and cutting k writes and
// reads partial sums.
double PanelChooser::bytes_moved(const Panel& panel, const tw_kernel& kernel) const {
  constexpr double kBytesPerPanel = 16e6;  // What memory could move during its launches.
  const auto real = [](auto value) { return static_cast<double>(value); };
  const double down = real(ceil_div(problem_.m(), panel.m));
  const double across = real(ceil_div(problem_.n(), panel.n));
  const double panels = down * across * real(panel.k_ranges);
  const double operands = across * real(problem_.a.bytes(problem_.m() * problem_.k())) +
                          down * real(problem_.b.bytes(problem_.n() * problem_.k()));
  const size_t sums = panel.k_ranges > 1 ? least_sums_bytes(panel, kernel) : 0;
  const double written = real(panel.bytes_copied(problem_) + sums);
  return operands + panels * (kBytesPerPanel + 2 * written);
}

Panel PanelChooser::search(const tw_kernel& kernel) {
  Panel whole = measured({problem_.m(), problem_.n(), problem_.a.batches}, kernel);
  if (fits(whole, kernel) && whole.m * whole.n * problem_.batches() <= kMostWork) {
    known_for(kernel) = {&kernel, whole};
    return whole;
  }
  while (cut_for_indices(whole, kernel)) {
  }
  Panel best = cut_to_fit(whole, kernel);
  if (!may_cut_k_) return best;

  // A panel that does not fit is better only than one that would need still more.
  const auto rank = [&](const Panel& panel) {
    return std::pair(fits(panel, kernel) ? 0 : least_scratch_bytes(panel, kernel),
                     bytes_moved(panel, kernel));
  };
  const tw_shape tile = unit_of(kernel, kernel.tile.m, kernel.tile.n);
  Panel least{std::min<int64_t>(whole.m, tile.m), std::min<int64_t>(whole.n, tile.n), 1};
  const int64_t most_ranges = ceil_div<int64_t>(problem_.k(), unit_of_k(kernel)) / kLeastSlices;
  // Once a whole batch fits, more ranges would only add partial sums.
  while (least.k_ranges < most_ranges &&
         !(best.m == whole.m && best.n == whole.n && fits(best, kernel))) {
    least.k_ranges = std::min(2 * least.k_ranges, most_ranges);
    least = measured(least, kernel);
    const Panel panel = fits(least, kernel)
                            ? cut_to_fit({whole.m, whole.n, 1, 0, 0, least.k_ranges}, kernel)
                            : least;
    if (rank(panel) < rank(best)) best = panel;
  }
  return best;
}

}  // namespace tilewright
