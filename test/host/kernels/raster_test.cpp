#include "kernels/scheduler/raster.hpp"

#include <gtest/gtest.h>

#include <set>
#include <string>
#include <tuple>

namespace tilewright::test {
namespace {

// Each tile as the digits of its m and n.
std::string order_of(const Raster& raster) {
  std::string text;
  for (uint32_t index = 0; index < raster.per_batch(); ++index) {
    const auto [m, n] = raster[index].cluster;
    text += (index == 0 ? "" : " ") + std::to_string(m) + std::to_string(n);
  }
  return text;
}

void expect_every_tile_once(Position clusters, bool along_m, int band_width) {
  constexpr int kBatches = 3;
  const Raster raster(clusters, along_m, band_width);
  ASSERT_EQ(raster.per_batch(), static_cast<uint32_t>(clusters.m * clusters.n));
  std::set<std::tuple<int, int, int>> seen;
  for (uint32_t index = 0; index < kBatches * raster.per_batch(); ++index) {
    const auto [batch, at] = raster[index];
    ASSERT_TRUE(batch >= 0 && batch < kBatches && at.m >= 0 && at.m < clusters.m && at.n >= 0 &&
                at.n < clusters.n && seen.emplace(batch, at.m, at.n).second)
        << "index " << index << " of " << clusters.m << "x" << clusters.n << " in bands of "
        << band_width << (along_m ? " along m" : " along n");
  }
}

TEST(Raster, TakesEveryTileOnce) {
  for (int m = 1; m <= 9; ++m) {
    for (int n = 1; n <= 9; ++n) {
      for (const int band_width : {1, 2, 3, 4, 8, INT32_MAX}) {
        expect_every_tile_once({m, n}, true, band_width);
        expect_every_tile_once({m, n}, false, band_width);
      }
    }
  }
}

TEST(Raster, CrossesABandFirstAndTurnsAtItsEnd) {
  EXPECT_EQ(order_of(Raster({3, 3}, true, 2)), "00 01 10 11 20 21 22 12 02");
  EXPECT_EQ(order_of(Raster({3, 3}, false, 2)), "00 10 01 11 02 12 22 21 20");
}

TEST(Raster, ReachesTheLastOfABillionTiles) {
  const Raster raster({1 << 14, 1 << 14}, true, 3);
  const auto [batch, at] = raster[(1U << 30) - 1];
  EXPECT_EQ(std::tuple(batch, at.m, at.n), std::tuple(3, 0, (1 << 14) - 1));
}

}  // namespace
}  // namespace tilewright::test
