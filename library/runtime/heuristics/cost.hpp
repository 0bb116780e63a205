// The selector's model of time. It need only put plans in the right order.
#pragma once

#include "runtime/algorithms/tiled/split.hpp"
#include "runtime/families/family.hpp"
#include "runtime/launch/device.hpp"

namespace tilewright {

// In cycles. All but the total are for one panel.
struct Estimate {
  float launches;
  float repacking;
  float blocks;     // The busiest block's k-tiles and epilogues, if memory keeps up.
  float reduction;  // The split-K reduction.
  float memory;     // To read and write the matrices once, if the blocks keep up.
  float total;
};

constexpr float real(auto value) { return static_cast<float>(value); }

// Those that cover D, however many ranges of k each has.
float panels_in(const Problem& problem, const Panel& panel);

// The cycles that it takes for one range of k of one panel.
float repacking(const Problem& problem, const Panel& panel, const Device& device);

// An estimate that can be compared with another algorithm's. The model was fitted only to put a
// problem's plans in order, and leaves out some of the memory's time that all of them share.
float calibrated(float cycles, const tw_kernel& kernel, const Problem& problem, const Device& device);

// For one kernel on one problem.
class CostModel {
 public:
  CostModel(const KernelEntry& entry, const Problem& problem, const Panel& panel,
            const Tiling& tiling, const Device& device);

  // The split must be feasible.
  [[nodiscard]] Estimate estimate(Split split) const;

  // No split in this mode can take less.
  [[nodiscard]] float floor(tw_split mode) const;

  [[nodiscard]] int blocks_on_sm() const { return tile_cost_.blocks_on_sm; }

 private:
  [[nodiscard]] Estimate estimate_persistent(Split split) const;
  [[nodiscard]] Estimate estimate_resident(Split split) const;
  // A k-tile's requests that reach the cache, where k is in so many parts.
  [[nodiscard]] float cache_reads(float parts) const;
  // If this share of the SMs is at work.
  [[nodiscard]] float k_tile_time(float busy, float parts) const;
  [[nodiscard]] float waiting_for_room(Split split, float busy) const;
  [[nodiscard]] float reduction(Split split, float waves) const;

  const tw_kernel& kernel_;
  const Problem& problem_;
  const Device& device_;
  TileCost tile_cost_;
  int blocks_;  // In a cluster, without a split.
  float tiles_;
  float k_tiles_;
  float panels_;
  float outputs_;          // Of a panel.
  float copied_;           // Bytes of a panel that are repacked.
  bool starts_early_;      // While the last kernel ends.
  float split_reads_ = 1;  // The memory's time under a split, beside that without.
  Estimate fixed_{};       // What no split changes.
};

}  // namespace tilewright
