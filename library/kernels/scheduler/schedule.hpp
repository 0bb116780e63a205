// From a work index to a batch, a tile and a range of k, with split-K and stream-K.
#pragma once

#include "kernels/scheduler/raster.hpp"
#include "tilewright/tilewright.h"

namespace tilewright {

// One of the parts of a tile's k.
struct Slice {
  uint32_t tile;  // The tile's place in the raster.
  uint32_t index;
  uint32_t count;       // 1 if the tile is not split.
  uint32_t first_slot;  // The scratch slot of slice 0's partials. The other slices' follow it.
};

// One cluster's unit of work: a range of k-tiles of one tile.
struct Work {
  Tile tile;
  int first_k_tile;
  int k_tiles;  // 0 if this index has nothing to do.
  Slice slice;
};

// Where a block's tile, or a part of it, lies in D.
struct TileCoord {
  Position at;
  int batch;  // Or group.
  int end_n;  // No column from here on may be read or stored: n, or the end of the tile's tokens.

  constexpr TileCoord operator+(Position offset) const { return {at + offset, batch, end_n}; }
};

// What a tile scheduler gives a block. The tile may lie beyond D: the block then still loads for
// its cluster, and stores nothing.
struct WorkTile : Work {
  TileCoord coord;
  int end_m;  // No row from here on may be read or stored.
};

// Divides k-tiles into shares whose lengths differ by at most one, the longer shares first.
class Shares {
 public:
  constexpr Shares(uint32_t k_tiles, uint32_t count)
      : count_(count),
        short_(k_tiles / count),
        long_(k_tiles / count + 1),
        longs_(k_tiles % count) {}

  [[nodiscard]] constexpr const Divisor& count() const { return count_; }

  [[nodiscard]] constexpr uint32_t start(uint32_t share) const {
    return share * short_.value() + lesser(share, longs_);
  }

  [[nodiscard]] constexpr uint32_t owner(uint32_t k_tile) const {
    return k_tile < longs_ * long_.value() ? k_tile / long_ : (k_tile - longs_) / short_;
  }

 private:
  Divisor count_;
  Divisor short_;
  Divisor long_;
  uint32_t longs_;
};

// The tiles that stream-K divides: the partial wave and one whole wave. A share is then at least a
// tile long if it can be, so a tile has at most two slices to reduce.
constexpr uint32_t streamed_tiles(uint32_t tiles, uint32_t shares) {
  return tiles < shares ? tiles : shares + tiles % shares;
}

// No work waits for other work, so any number of clusters may take the indices in any order.
class Schedule {
 public:
  // `parts` are the slices of every tile, or the shares of stream-K. Each must get a k-tile.
  constexpr Schedule(const Raster& raster, uint32_t batches, uint32_t k_tiles, tw_split split,
                     uint32_t parts)
      : raster_(raster),
        split_(split),
        tiles_(raster.per_batch() * batches),
        streamed_(split == TW_SPLIT_STREAM ? streamed_tiles(tiles_, parts) : 0),
        k_tiles_(k_tiles),
        shares_(split == TW_SPLIT_STREAM ? streamed_ * k_tiles : k_tiles, parts),
        size_(split == TW_SPLIT_STREAM ? kSegments * parts + tiles_ - streamed_ : tiles_ * parts) {}

  [[nodiscard]] constexpr tw_split split() const { return split_; }
  [[nodiscard]] constexpr uint32_t parts() const { return shares_.count().value(); }

  // Below 2^31, so adding a grid's size to an index cannot wrap.
  [[nodiscard]] constexpr uint32_t size() const { return size_; }

  [[nodiscard]] constexpr Work operator[](uint32_t index) const {
    Work work = split_ == TW_SPLIT_STREAM ? streamed(index) : sliced(index);
    work.tile = raster_[work.slice.tile];
    return work;
  }

 private:
  // A share is no longer than two tiles, so it touches at most three.
  static constexpr uint32_t kSegments = 3;

  static constexpr Work of_k_tiles(uint32_t begin, uint32_t end, Slice slice) {
    return {{}, static_cast<int>(begin), static_cast<int>(end - begin), slice};
  }

  [[nodiscard]] constexpr Work sliced(uint32_t index) const {
    const uint32_t slice = index % shares_.count();
    return of_k_tiles(shares_.start(slice), shares_.start(slice + 1),
                      {index / shares_.count(), slice, parts(), index - slice});
  }

  // Stream-K. With one cluster for each share, a cluster first takes its share's segments, one for
  // each tile that the share touches, and then whole tiles.
  [[nodiscard]] constexpr Work streamed(uint32_t index) const {
    const uint32_t segment = index / shares_.count();
    const uint32_t k_tiles = k_tiles_.value();
    if (segment >= kSegments) {
      return of_k_tiles(0, k_tiles, {streamed_ + index - kSegments * parts(), 0, 1, 0});
    }
    const uint32_t share = index % shares_.count();
    const uint32_t begin = shares_.start(share);
    const uint32_t end = shares_.start(share + 1);
    const uint32_t tile = begin / k_tiles_ + segment;
    const uint32_t origin = tile * k_tiles;
    if (origin >= end) return {};
    const uint32_t first = shares_.owner(origin);
    const uint32_t last = shares_.owner(origin + k_tiles - 1);
    // From one segment to the next the share or the tile grows, so their sum names a slot.
    const Slice slice{tile, share - first, last - first + 1, first + tile};
    // Stream-K hands out a tile's k-tiles starting from the last. Every share then starts at k = 0
    // and finishes at the end of k, so clusters read the same parts of A and B together and hit in
    // L2.
    return of_k_tiles(k_tiles - lesser(end - origin, k_tiles),
                      k_tiles - (segment == 0 ? begin - origin : 0), slice);
  }

  Raster raster_;
  tw_split split_;
  uint32_t tiles_;
  uint32_t streamed_;
  Divisor k_tiles_;
  Shares shares_;
  uint32_t size_;
};

}  // namespace tilewright
