// The model of time for a persistent kernel, whose one block on an SM takes tile after tile.
#pragma once

#include "runtime/heuristics/estimate.hpp"

namespace tilewright {

// A block's requests to the L2 cache for an operand, in one k-tile.
struct Reads {
  static constexpr float kAllDiffer = 1e6;

  float requests;  // Of 128 bytes.
  float tiles;  // That differ among the blocks. The fewer, the more requests are merged on the way.
};

// What one block of a kernel takes on one problem.
struct TileCost {
  float multiply;    // A k-tile's arithmetic.
  float load_alone;  // A k-tile's loads, if the other SMs are idle.
  Reads a;
  Reads b;
  float rows_of_zeros;  // That a tile's loads fill in beyond k.
  float writes;         // A tile's requests to the cache for D.
  float power;       // What a k-tile loses to a lower clock if all SMs work, apart from the reads.
  float start;       // Until the first k-tile, if the other SMs are idle.
  float between;     // From a tile's last k-tile to the next tile's first, apart from the stores.
  float store;       // A tile's epilogue.
  float store_seen;  // The share of it that the next tile waits for.
  float store_partials;  // What a parallel split's partial sums take beyond that.
  int store_parts;       // Among how many blocks a cluster split can divide it.
  bool shares_sm;        // The next kernel's block fits beside it.
};

class PersistentModel {
 public:
  PersistentModel(const TileCost& tile_cost, const tw_kernel& kernel, const Problem& problem,
                  const Panel& panel, const Tiling& tiling, const Device& device);

  [[nodiscard]] Estimate estimate(Split split) const;
  [[nodiscard]] float floor(tw_split mode) const;
  [[nodiscard]] static int blocks_on_sm() { return 1; }

 private:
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
