// The TMA loader of one operand: a block's share of the boxes that fill a stage.
#pragma once

#include "kernels/arch/tma.cuh"
#include "kernels/wgmma/layout.hpp"

namespace tilewright::wgmma {

// It holds all that is the same in every k-tile, because a small tile is as slow as its loads.
class BoxIterator {
 public:
  // For the tile that starts at `side`.
  __device__ BoxIterator(const TensorMap* maps, BoxPlan plan, const MapUse& use, int side,
                         int batch, MulticastGroup multicast)
      : maps_(maps),
        plan_(plan),
        policy_(tma::cache_policy(use)),
        side_(side),
        batch_{batch * use.batch_step},
        multicast_(multicast) {}

  // A block that lies beyond the operand, only to fill its cluster, needs no boxes.
  static __device__ BoxPlan plan_at(int side, const TmaOperand& operand) {
    const BoxPlan inner = operand.inner;
    const BoxPlan last = operand.last;
    if (side > operand.last_start) return {};
    return side < operand.last_start ? inner : last;
  }

  // The same loads, of another matrix.
  [[nodiscard]] __device__ BoxIterator through(const TensorMap* maps) const {
    BoxIterator other = *this;
    other.maps_ = maps;
    return other;
  }

  __device__ void move_to(tma::Batch batch) { batch_ = batch; }

  // What reaches a stage from the whole multicast group.
  [[nodiscard]] __device__ int bytes() const { return plan_.bytes; }
  [[nodiscard]] __device__ MulticastGroup multicast() const { return multicast_; }
  [[nodiscard]] __device__ uint64_t policy() const { return policy_; }

  __device__ void prefetch_maps() const {
    tma::prefetch_map(maps_[0]);
    if (plan_.map != 0) tma::prefetch_map(maps_[plan_.map]);
  }

  // Calls `visit(map, box, offset in the tile)` for this block's kBoxes boxes in each panel of the
  // k-tile that starts at `k`. bytes() must not be 0.
  template <OperandTile kTile, int kBoxes, class Visit>
  __device__ void for_each_box(int k, Visit visit) const {
    constexpr Panels kLayout = kTile.panels();
    constexpr bool kKMajor = kTile.k_major;
    constexpr int kPanelLength = kTile.swizzle / kTile.element_bytes;
    constexpr int kPanels = kTile.line_length() / kPanelLength;
    const auto in_panel = [&](int map, int panel) {
#pragma unroll
      for (int i = 0; i < kBoxes; ++i) {
        const int row = (multicast_.index * kBoxes + i) * plan_.box_rows;
        visit(maps_[map],
              {(kKMajor ? k : side_) + panel * kPanelLength, (kKMajor ? side_ : k) + row, batch_},
              panel * kLayout.panel_bytes() + kLayout.plain_offset(0, row));
      }
    };
    const int last = kKMajor || kPanels == 1 ? kPanels - 1 : plan_.panels - 1;
    constexpr int kUnroll = kPanels <= 4 ? 4 : 1;  // The producer has few registers.
#pragma unroll kUnroll
    for (int panel = 0; panel < kPanels - 1; ++panel) {
      if (panel < last) in_panel(kKMajor ? plan_.map : 0, panel);
    }
    in_panel(plan_.map, last);
  }

 private:
  const TensorMap* maps_;
  BoxPlan plan_;
  uint64_t policy_;
  int side_;
  tma::Batch batch_;
  MulticastGroup multicast_;
};

// Loads one operand, of which a block has kBoxes boxes in each panel. With a gate, the second half
// of the tile comes from the gate's weights. One elected thread makes the calls.
template <class T, OperandTile kTile, int kBoxes, bool kHasGate = false>
struct TmaLoader {
  const typename T::KernelParams& params;

  __device__ void prefetch(const BoxIterator& boxes, int k_tile) const {
    for_each_box(boxes, k_tile, [&](const TensorMap& map, tma::Box box, uint32_t) {
      tma::prefetch_to_l2(map, box, boxes.policy());
    });
  }

  template <bool kMulticasts>
  __device__ void load(const BoxIterator& boxes, int k_tile, uint32_t to, Barrier full) const {
    for_each_box(boxes, k_tile, [&](const TensorMap& map, tma::Box box, uint32_t offset) {
      if constexpr (kMulticasts) {
        tma::multicast(to + offset, map, box, full, boxes.policy(), boxes.multicast().mask);
      } else {
        tma::load(to + offset, map, box, full, boxes.policy());
      }
    });
  }

  template <class Visit>
  __device__ void for_each_box(const BoxIterator& boxes, int k_tile, Visit visit) const {
    boxes.for_each_box<kTile, kBoxes>(k_tile * T::kPolicy.depth, visit);
    if constexpr (kHasGate) {
      constexpr uint32_t kGateStart = kTile.plain_offset(kTile.side / 2, 0);
      const BoxIterator of_gate = boxes.through(params.gate_maps.of);
      of_gate.for_each_box<kTile, kBoxes>(k_tile * T::kPolicy.depth,
                                          [&](const TensorMap& map, tma::Box box, uint32_t offset) {
                                            visit(map, box, kGateStart + offset);
                                          });
    }
  }
};

}  // namespace tilewright::wgmma
