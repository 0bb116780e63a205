// Rasterisation: the order in which tiles are taken.
#pragma once

#include "kernels/arithmetic.hpp"

namespace tilewright {

// A cluster's tile. A kernel without clusters has clusters of one block.
struct Tile {
  int batch;
  Position cluster;
};

// Tiles are taken band by band, across the band first. The clusters that run at one time then cover
// a nearly square region of D, and share the most of A and B through the L2 cache.
class Raster {
 public:
  // `clusters` cover one matrix.
  constexpr Raster(Position clusters, bool along_m, int band_width)
      : along_m_(along_m), length_(along_m ? clusters.m : clusters.n) {
    const int breadth = along_m ? clusters.n : clusters.m;
    const int width = lesser(band_width, breadth);
    per_batch_ = Divisor(length_ * breadth);
    per_band_ = Divisor(length_ * width);
    width_ = Divisor(width);
    last_band_ = (breadth - 1) / width;
    last_width_ = Divisor(breadth - last_band_ * width);
  }

  [[nodiscard]] constexpr uint32_t per_batch() const { return per_batch_.value(); }

  [[nodiscard]] constexpr Tile operator[](uint32_t index) const {
    const uint32_t in_batch = index % per_batch_;
    const uint32_t band = in_batch / per_band_;
    const uint32_t in_band = in_batch % per_band_;
    const uint32_t forward = band == last_band_ ? in_band / last_width_ : in_band / width_;
    const uint32_t sideways = band == last_band_ ? in_band % last_width_ : in_band % width_;

    // Every other band runs backwards, to begin with what the last one left in the cache.
    const int along = static_cast<int>(band % 2 == 0 ? forward : length_ - 1 - forward);
    const int across = static_cast<int>(band * width_.value() + sideways);
    return {static_cast<int>(index / per_batch_),
            along_m_ ? Position{along, across} : Position{across, along}};
  }

 private:
  bool along_m_;
  uint32_t length_;
  uint32_t last_band_ = 0;
  Divisor per_batch_;
  Divisor per_band_;
  Divisor width_;
  Divisor last_width_;
};

}  // namespace tilewright
