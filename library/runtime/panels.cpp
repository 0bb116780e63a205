#include "runtime/panels.hpp"

#include <algorithm>
#include <numeric>

#include "kernels/arithmetic.hpp"

namespace tilewright {
namespace {

constexpr size_t kMostCopyBytes = size_t{1} << 30;  // The pool keeps what it is asked for.

}  // namespace

Panel PanelChooser::measured(Panel panel, const tw_kernel& kernel) const {
  const auto bytes = [&](const Matrix& whole, int64_t side, int64_t batches) {
    if (!needs_copy(whole, kernel)) return size_t{0};
    return copy_bytes(whole.block({0, side}, {0, problem_.k()}, {0, batches}), kernel);
  };
  const int products = problem_.products();
  panel.a_bytes = products * bytes(problem_.a, panel.m / products,
                                   problem_.grouped ? problem_.a.batches : panel.batches);
  panel.b_bytes = bytes(problem_.b.transposed(), panel.n, panel.batches);
  return panel;
}

Panel PanelChooser::search(const tw_kernel& kernel) {
  const size_t limit =
      std::min(problem_.resources.scratch_limit.value_or(SIZE_MAX), kMostCopyBytes);
  const Panel whole = measured({problem_.m(), problem_.n(), problem_.batches()}, kernel);
  if (whole.scratch_bytes() <= limit && whole.m * whole.n * whole.batches <= kMostWork) {
    known_for(kernel) = {&kernel, whole};
    return whole;
  }

  const bool has_blocks = kernel.arithmetic == TW_ARITHMETIC_BLOCKSCALE;
  const int64_t tile_m =
      std::lcm(kernel.tile.m, has_blocks ? problem_.products() * BlockScales::kSide : 1);
  const int64_t tile_n = kernel.tile.n;
  for (Panel panel = whole;; panel = measured(panel, kernel)) {
    const int64_t tiles_m = ceil_div(panel.m, tile_m);
    const int64_t tiles_n = ceil_div(panel.n, tile_n);
    const int64_t columns = tiles_n + problem_.groups.count;  // A group may begin one more.
    const bool too_many =
        ceil_div<int64_t>(panel.m, kernel.tile.m) * columns * panel.batches > kMostWork;
    const bool too_big = panel.scratch_bytes() > limit;
    const bool cuts_a = too_big && panel.a_bytes > 0 && tiles_m > 1;
    const bool cuts_b = too_big && panel.b_bytes > 0 && tiles_n > 1;

    // Cuts fall between tiles, which keeps the alignment of whatever is not copied.
    if (panel.batches > 1 && (too_many || too_big)) {
      panel.batches = ceil_div<int64_t>(panel.batches, 2);
    } else if (panel.m > kLongestSide || (too_many && tiles_m >= tiles_n) ||
               (cuts_a && (!cuts_b || panel.a_bytes >= panel.b_bytes))) {
      panel.m = ceil_div<int64_t>(tiles_m, 2) * tile_m;
    } else if (panel.n > kLongestSide || too_many || cuts_b) {
      panel.n = ceil_div<int64_t>(tiles_n, 2) * tile_n;
    } else {
      return panel;
    }
  }
}

}  // namespace tilewright
