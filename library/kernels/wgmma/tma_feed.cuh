// One block's share of the loads of an operand's tile.
#pragma once

#include "kernels/wgmma/layout.hpp"
#include "kernels/wgmma/tma.cuh"

namespace tilewright::wgmma {

// It holds what is the same in every step, because small tiles run at the pace of their loads.
class Feed {
 public:
  // For the tile that starts at `side`.
  __device__ Feed(const TensorMap* maps, Portion portion, const MapUse& use, int side, int batch,
                  Sharers sharers)
      : maps_(maps),
        portion_(portion),
        policy_(tma::cache_policy(use)),
        side_(side),
        batch_(batch * use.batch_step),
        sharers_(sharers) {}

  // A block that overhangs the operand, to fill its cluster, needs none of it.
  static __device__ Portion portion_at(int side, const Loading& loading) {
    const Portion inner = loading.inner;
    const Portion last = loading.last;
    if (side > loading.last_start) return {};
    return side < loading.last_start ? inner : last;
  }

  // The same loads, of another matrix.
  [[nodiscard]] __device__ Feed through(const TensorMap* maps) const {
    Feed other = *this;
    other.maps_ = maps;
    return other;
  }

  // That reach a stage from all the sharers.
  [[nodiscard]] __device__ int bytes() const { return portion_.bytes; }
  [[nodiscard]] __device__ Sharers sharers() const { return sharers_; }
  [[nodiscard]] __device__ uint64_t policy() const { return policy_; }

  __device__ void prefetch_maps() const {
    tma::prefetch_map(maps_[0]);
    if (portion_.map != 0) tma::prefetch_map(maps_[portion_.map]);
  }

  // Calls `visit(map, box, offset in the tile)` for this block's kBoxes boxes of each panel of the
  // step at k. There must be some bytes.
  template <OperandTile kTile, int kBoxes, class Visit>
  __device__ void for_each_box(int k, Visit visit) const {
    constexpr Panels kLayout = kTile.panels();
    constexpr bool kKMajor = kTile.k_major;
    constexpr int kPanelLength = kTile.swizzle / kTile.element_bytes;
    constexpr int kPanels = kTile.line_length() / kPanelLength;
    const auto in_panel = [&](int map, int panel) {
#pragma unroll
      for (int i = 0; i < kBoxes; ++i) {
        const int row = (sharers_.index * kBoxes + i) * portion_.box_rows;
        visit(maps_[map],
              {(kKMajor ? k : side_) + panel * kPanelLength, (kKMajor ? side_ : k) + row, batch_},
              panel * kLayout.panel_bytes() + kLayout.plain_offset(0, row));
      }
    };
    const int last = kKMajor || kPanels == 1 ? kPanels - 1 : portion_.panels - 1;
    constexpr int kUnroll = kPanels <= 4 ? 4 : 1;  // The producer has few registers.
#pragma unroll kUnroll
    for (int panel = 0; panel < kPanels - 1; ++panel) {
      if (panel < last) in_panel(kKMajor ? portion_.map : 0, panel);
    }
    in_panel(portion_.map, last);
  }

 private:
  const TensorMap* maps_;
  Portion portion_;
  uint64_t policy_;
  int side_;
  int batch_;
  Sharers sharers_;
};

}  // namespace tilewright::wgmma
