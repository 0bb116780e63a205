// Where the wgmma family puts elements in shared memory and in registers.

#include <gmock/gmock.h>

#include <algorithm>
#include <numeric>
#include <set>
#include <vector>

#include "kernels/wgmma/cluster.hpp"
#include "kernels/wgmma/layout.hpp"

namespace tilewright::test {
namespace {

using wgmma::OperandTile;
using wgmma::Panels;

bool counts_from_zero(std::vector<int> numbers) {
  std::vector<int> expected(numbers.size());
  std::iota(expected.begin(), expected.end(), 0);
  std::ranges::sort(numbers);
  return numbers == expected;
}

std::pair<int, int> as_pair(Position place) { return {place.m, place.n}; }

TEST(WgmmaLayout, PanelsGiveEveryByteItsOwnPlace) {
  for (const int swizzle : {16, 32, 48, 64, 80, 96, 112, 128}) {
    const Panels panels{swizzle, 24};
    std::vector<int> offsets;
    for (int row = 0; row < panels.rows; ++row) {
      for (int byte = 0; byte < 3 * swizzle; ++byte) offsets.push_back(panels.offset(byte, row));
    }
    EXPECT_TRUE(counts_from_zero(offsets)) << swizzle;
  }
}

// The hardware flips up to three address bits from bit 4 on with those from bit 7 on.
TEST(WgmmaLayout, TheSwizzleIsTheHardwares) {
  for (const auto& [swizzle, mask] : {std::pair(16, 0U), {32, 1U}, {64, 3U}, {128, 7U}}) {
    const Panels panels{swizzle, 24};
    for (int row = 0; row < panels.rows; ++row) {
      for (int byte = 0; byte < 3 * swizzle; ++byte) {
        const uint32_t plain = panels.plain_offset(byte, row);
        ASSERT_EQ(panels.offset(byte, row), plain ^ ((plain >> 7 & mask) << 4)) << swizzle;
      }
    }
  }
}

// A swapped kernel's subtiles may be this wide, and TMA then moves them without a swizzle.
TEST(WgmmaLayout, OtherWidthsAreNotPermuted) {
  for (const uint32_t width : {16, 48, 80, 96, 112}) {
    const Panels panels{static_cast<int>(width), 64};
    for (uint32_t row = 0; row < 64; ++row) {
      for (uint32_t byte = 0; byte < width; ++byte) {
        ASSERT_EQ(panels.offset(byte, row), row * width + byte) << width;
        ASSERT_EQ(panels.offset(width + byte, row), (64 + row) * width + byte) << width;
      }
    }
  }
}

TEST(WgmmaLayout, EightRowsOfAColumnLieInDifferentBanks) {
  for (const int swizzle : {16, 32, 64, 128}) {
    for (int byte = 0; byte < swizzle; byte += 16) {
      std::set<uint32_t> banks;
      for (int row = 8; row < 16; ++row) banks.insert(Panels{swizzle, 64}.offset(byte, row) % 128);
      EXPECT_EQ(banks.size(), 8U) << swizzle;
    }
  }
}

TEST(WgmmaLayout, AnOperandsContiguousSideIsCutIntoPanels) {
  const OperandTile k_major{
      .side = 64, .depth = 128, .element_bytes = 2, .k_major = true, .swizzle = 128};
  EXPECT_EQ(k_major.bytes(), 16384);
  EXPECT_EQ(k_major.plain_offset(8, 16), 8U * 128 + 32);
  EXPECT_EQ(k_major.plain_offset(0, 64), 64U * 128);
  const OperandTile mn_major{
      .side = 96, .depth = 64, .element_bytes = 2, .k_major = false, .swizzle = 64};
  EXPECT_EQ(mn_major.plain_offset(8, 16), 16U * 64 + 16);
  EXPECT_EQ(mn_major.plain_offset(32, 0), 64U * 64);
}

// From the right, in units of 16 bytes: the address, the leading offset and the stride offset.
TEST(WgmmaLayout, DescriptorsHaveTheirFieldsInPlace) {
  EXPECT_EQ((OperandTile{128, 64, 2, true, 128}.descriptor(0x400)), 0x4000'0040'0001'0040U);
  EXPECT_EQ((OperandTile{128, 32, 2, true, 64}.descriptor(0x400)), 0x8000'0020'0001'0040U);
  EXPECT_EQ((OperandTile{128, 16, 2, true, 32}.descriptor(0x400)), 0xc000'0010'0001'0040U);
  EXPECT_EQ((OperandTile{128, 64, 2, false, 128}.descriptor(0x400)), 0x4000'0040'0200'0040U);
  EXPECT_EQ((OperandTile{24, 64, 2, false, 16}.descriptor(0x400)), 0x0000'0040'0008'0040U);
  // An address in a cluster's window carries the block's rank in its high bits.
  EXPECT_EQ((OperandTile{128, 64, 2, true, 128}.descriptor(0x1000400)), 0x4000'0040'0001'0040U);
}

TEST(WgmmaLayout, AWarpgroupsAccumulatorsCoverItsMmaTile) {
  for (const int width : {8, 24, 256}) {
    std::vector<int> places;
    for (int thread = 0; thread < wgmma::kGroupThreads; ++thread) {
      for (int index = 0; index < width / 2; ++index) {
        const auto [m, n] = wgmma::place_of_accumulator(thread, index);
        ASSERT_LT(m, wgmma::kMmaM);
        places.push_back(n * wgmma::kMmaM + m);
      }
    }
    EXPECT_TRUE(counts_from_zero(places)) << width;
  }
  EXPECT_EQ(as_pair(wgmma::place_of_accumulator(0, 1)), std::pair(0, 1));
  EXPECT_EQ(as_pair(wgmma::place_of_accumulator(0, 2)), std::pair(8, 0));
  EXPECT_EQ(as_pair(wgmma::place_of_accumulator(37, 4)), std::pair(17, 10));
}

// Transposed, half h of lane l's register r is element l / 4 of the row that lane
// 8 r + 2 (l % 4) + h names.
TEST(WgmmaLayout, TransposedMatrixRowsPutEachValueInItsPlace) {
  for (int thread = 0; thread < wgmma::kGroupThreads; ++thread) {
    const int lane = thread % 32;
    for (int index = 0; index < 8; ++index) {
      const int naming = thread - lane + index / 2 * 8 + lane % 4 * 2 + index % 2;
      ASSERT_EQ(as_pair(wgmma::place_of_matrix_row(naming, true) + Position{lane / 4, 0}),
                as_pair(wgmma::place_of_accumulator(thread, index)));
    }
  }
}

// Otherwise, it is element 2 (l % 4) + h of the row that lane 8 r + l / 4 names.
TEST(WgmmaLayout, PlainMatrixRowsPutEachValueInItsPlace) {
  for (int thread = 0; thread < wgmma::kGroupThreads; ++thread) {
    const int lane = thread % 32;
    for (int index = 0; index < 8; ++index) {
      const int naming = thread - lane + index / 2 * 8 + lane / 4;
      const Position in_row{0, lane % 4 * 2 + index % 2};
      ASSERT_EQ(as_pair(wgmma::place_of_matrix_row(naming, false) + in_row),
                as_pair(wgmma::place_of_accumulator(thread, index)));
    }
  }
}

TEST(WgmmaLayout, FragmentsAcrossKAreReadFromDifferentBanks) {
  const wgmma::TransposedLayout fragments{{128, 32, 4, false, 128}};
  for (int warp = 0; warp < 4; ++warp) {
    for (int read = 0; read < wgmma::kFragmentWords; ++read) {
      std::set<uint32_t> banks;
      for (int lane = 0; lane < 32; ++lane) {
        const int thread = 32 * warp + lane;
        const int word = wgmma::TransposedLayout::starts_late(thread) ? read ^ 2 : read;
        const int row = 64 + 16 * warp + lane / 4 + word % 2 * 8;
        const uint32_t offset = fragments.moved(fragments.first_offset(thread), 1, 24, read);
        ASSERT_EQ(offset, fragments.tile.panels().offset(4 * row, 24 + lane % 4 + word / 2 * 4));
        banks.insert(offset % 128);
      }
      EXPECT_EQ(banks.size(), 32U);
    }
  }
}

TEST(WgmmaLayout, LoadsGoToTheBlocksThatNeedThem) {
  for (const auto [m, n] : {Position{1, 1}, {2, 1}, {1, 4}, {2, 2}, {4, 2}, {2, 4}, {8, 1}}) {
    const wgmma::Cluster cluster(m, n);
    const uint32_t first = 3 * m * n;  // Of the fourth cluster.
    for (uint32_t block = first; cluster.index_of(block) == 3; ++block) {
      const Position place = cluster.place_of(block);
      ASSERT_EQ(place.n * m + place.m, block - first);
      for (int rank = 0; rank < m * n; ++rank) {
        EXPECT_EQ((cluster.sharing_a(block).mask >> rank & 1) != 0, rank % m == place.m);
        EXPECT_EQ((cluster.sharing_b(block).mask >> rank & 1) != 0, rank / m == place.n);
      }
      EXPECT_EQ(cluster.sharing_a(block).index, place.n);
      EXPECT_EQ(cluster.sharing_b(block).index, place.m);
    }
  }
}

TEST(WgmmaLayout, BoxesCoverTheirPartAndStayWithinTheTile) {
  for (const bool k_major : {true, false}) {
    for (const int swizzle : {128, 64, 32}) {
      const wgmma::OperandTile tile{192, 64, 2, k_major, swizzle};
      for (const int boxes : {1, 2, 4, 8}) {
        for (int part = 1; part <= tile.side; ++part) {
          const wgmma::BoxCover cover = tile.cover(part, boxes);
          const int lines = boxes * cover.box_rows;
          const int length = ((cover.panels - 1) * swizzle + cover.last_box_bytes) / 2;
          const auto [side, depth] = k_major ? Position{lines, length} : Position{length, lines};
          ASSERT_TRUE(part <= side && side <= tile.side && side < part + 32) << part;
          ASSERT_EQ(depth, tile.depth);
          ASSERT_EQ(cover.bytes, 2 * side * depth);
          ASSERT_EQ(cover.box_rows * swizzle % 128, 0);
          ASSERT_EQ(cover.last_box_bytes % 16, 0);
        }
      }
    }
  }
}

}  // namespace
}  // namespace tilewright::test
