// From a work index to a batch, a tile and a range of k.
#pragma once

#include "kernels/scheduler/raster.hpp"
#include "tilewright/tilewright.h"

namespace tilewright {

// One of the parts of a tile's k.
struct Slice {
  uint32_t tile;  // The tile's place in the raster.
  uint32_t index;
  uint32_t count;       // 1 if the tile is not split.
  uint32_t first_slot;  // Of the partial sums of slice 0. The other slices follow it.
};

// What one cluster does in one go.
struct Work {
  Tile tile;
  int first_step;  // Counted in the tile's k.
  int steps;       // 0 if this index has nothing to do.
  Slice slice;
};

// Steps dealt into runs that differ by at most one, the longer runs first.
class Shares {
 public:
  constexpr Shares(uint32_t steps, uint32_t count)
      : count_(count), short_(steps / count), long_(steps / count + 1), longs_(steps % count) {}

  [[nodiscard]] constexpr const Divisor& count() const { return count_; }

  [[nodiscard]] constexpr uint32_t start(uint32_t share) const {
    return share * short_.value() + lesser(share, longs_);
  }

  [[nodiscard]] constexpr uint32_t owner(uint32_t step) const {
    return step < longs_ * long_.value() ? step / long_ : (step - longs_) / short_;
  }

 private:
  Divisor count_;
  Divisor short_;
  Divisor long_;
  uint32_t longs_;
};

// The tiles that a stream of this many shares divides: the partial wave and one whole wave. A share
// is then at least a tile if it can be, and a tile has at most two slices to add.
constexpr uint32_t streamed_tiles(uint32_t tiles, uint32_t shares) {
  return tiles < shares ? tiles : shares + tiles % shares;
}

// No work waits for other work, so any number of clusters may take the indices in any order.
class Schedule {
 public:
  // `parts` are the slices of every tile, or the shares of a stream; each must get a step.
  constexpr Schedule(const Raster& raster, uint32_t batches, uint32_t steps, tw_split split,
                     uint32_t parts)
      : raster_(raster),
        split_(split),
        tiles_(raster.per_batch() * batches),
        streamed_(split == TW_SPLIT_STREAM ? streamed_tiles(tiles_, parts) : 0),
        steps_(steps),
        shares_(split == TW_SPLIT_STREAM ? streamed_ * steps : steps, parts),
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

  static constexpr Work of_steps(uint32_t begin, uint32_t end, Slice slice) {
    return {{}, static_cast<int>(begin), static_cast<int>(end - begin), slice};
  }

  [[nodiscard]] constexpr Work sliced(uint32_t index) const {
    const uint32_t slice = index % shares_.count();
    return of_steps(shares_.start(slice), shares_.start(slice + 1),
                    {index / shares_.count(), slice, parts(), index - slice});
  }

  // With a cluster for each share, a cluster takes its share's segments, and then whole tiles.
  [[nodiscard]] constexpr Work streamed(uint32_t index) const {
    const uint32_t segment = index / shares_.count();
    const uint32_t steps = steps_.value();
    if (segment >= kSegments) {
      return of_steps(0, steps, {streamed_ + index - kSegments * parts(), 0, 1, 0});
    }
    const uint32_t share = index % shares_.count();
    const uint32_t begin = shares_.start(share);
    const uint32_t end = shares_.start(share + 1);
    const uint32_t tile = begin / steps_ + segment;
    const uint32_t origin = tile * steps;
    if (origin >= end) return {};
    const uint32_t first = shares_.owner(origin);
    const uint32_t last = shares_.owner(origin + steps - 1);
    // From one segment to the next the share or the tile grows, so their sum names a slot.
    const Slice slice{tile, share - first, last - first + 1, first + tile};
    // Steps are dealt from the end of k. All shares then start at k = 0 and finish at its end, so
    // they need the same parts of A and B at the same time, and find them in the L2 cache.
    return of_steps(steps - lesser(end - origin, steps),
                    steps - (segment == 0 ? begin - origin : 0), slice);
  }

  Raster raster_;
  tw_split split_;
  uint32_t tiles_;
  uint32_t streamed_;
  Divisor steps_;
  Shares shares_;
  uint32_t size_;
};

}  // namespace tilewright
