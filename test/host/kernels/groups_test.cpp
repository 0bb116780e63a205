// The tiles of a grouped product, and the groups that any ends make.
#include "kernels/scheduler/groups.hpp"

#include <gmock/gmock.h>

#include <algorithm>
#include <map>
#include <utility>
#include <vector>

namespace tilewright::test {
namespace {

using Ends = std::vector<int32_t>;

std::vector<GroupTiling> tilings() {
  std::vector<GroupTiling> all;
  for (const uint32_t along_m : {1, 3}) {
    for (const auto& [width, unit] : {std::pair(8U, 8U), {24, 8}, {64, 64}, {256, 16}}) {
      for (const uint32_t band_width : {1, 2, 5, 1000}) {
        all.push_back({along_m, Divisor(width), unit, band_width});
      }
    }
  }
  return all;
}

std::vector<GroupTile> tiles_of(const GroupTiling& tiling, Tokens tokens) {
  std::vector<GroupTile> tiles(tiling.tiles_in(tokens));
  for (uint32_t index = 0; index < tiles.size(); ++index) {
    tiles[index] = tiling.tile(7, tokens, index);
  }
  return tiles;
}

void expect_even_cover(const GroupTiling& tiling, Tokens group) {
  std::map<int, std::vector<Tokens>> rows;
  for (const GroupTile& tile : tiles_of(tiling, group)) {
    ASSERT_EQ(tile.group, 7);
    ASSERT_LT(static_cast<uint32_t>(tile.along_m), tiling.along_m);
    rows[tile.along_m].push_back(tile.tokens);
  }
  ASSERT_EQ(rows.size(), tiling.along_m);
  const int width = static_cast<int>(tiling.width.value());
  const int unit = static_cast<int>(tiling.unit);
  for (auto& [along_m, row] : rows) {
    ASSERT_EQ(std::ssize(row), ceil_div(group.end - group.begin, width));
    std::ranges::sort(row, {}, &Tokens::begin);
    int next = group.begin;
    for (const auto [begin, end] : row) {
      ASSERT_EQ(begin, next);
      ASSERT_EQ((begin - group.begin) % unit, 0);
      ASSERT_GT(end, begin);
      ASSERT_LE(end - begin, width);
      ASSERT_GT(end - begin + 2 * unit, row[0].end - row[0].begin);
      next = end;
    }
    ASSERT_EQ(next, group.end);
  }
}

TEST(GroupTiling, GivesEveryTokenOnceAndEvenlyToTheFewestTiles) {
  for (const GroupTiling& tiling : tilings()) {
    for (int size = 1; size <= 800; size += size < 270 ? 1 : 17) {
      ASSERT_NO_FATAL_FAILURE(expect_even_cover(tiling, {13, 13 + size}))
          << size << " tokens, width " << tiling.width.value() << ", band " << tiling.band_width;
    }
  }
}

TEST(GroupTiling, GivesAnEmptyGroupNoTiles) {
  for (const GroupTiling& tiling : tilings()) EXPECT_EQ(tiling.tiles_in({40, 40}), 0U);
}

TEST(GroupTiling, ReachesTheLastOfTheMostTokens) {
  const GroupTiling tiling{112, Divisor(256), 8, 4};
  const Tokens tokens{3, 1 << 30};
  const GroupTile last = tiling.tile(0, tokens, tiling.tiles_in(tokens) - 1);
  EXPECT_EQ(last.along_m, 111);
  EXPECT_EQ(last.tokens.begin, tokens.end - 253);
  EXPECT_EQ(last.tokens.end, tokens.end);
}

TEST(GroupTiling, RunsTheTilesOfABandThatShareWeightsInTurn) {
  std::vector<std::pair<int, int>> order;
  for (const GroupTile& tile : tiles_of({2, Divisor(8), 8, 2}, {0, 24})) {
    order.emplace_back(tile.along_m, tile.tokens.begin);
  }
  EXPECT_EQ(order, (decltype(order){{0, 0}, {0, 8}, {1, 0}, {1, 8}, {0, 16}, {1, 16}}));
}

// The most that any sizes of so many groups make.
int64_t most_by_search(const GroupTiling& tiling, int groups, int tokens) {
  int64_t most = 0;
  for (int size = 0; groups > 0 && size <= tokens; ++size) {
    const int64_t of_the_rest = most_by_search(tiling, groups - 1, tokens - size);
    most = std::max(most, tiling.tiles_in({0, size}) + of_the_rest);
  }
  return most;
}

TEST(GroupTiling, KnowsTheMostTilesThatAnyEndsMake) {
  const GroupTiling tiling{3, Divisor(8), 4, 2};
  for (int groups = 1; groups <= 4; ++groups) {
    for (int tokens = 0; tokens <= 30; ++tokens) {
      EXPECT_EQ(tiling.most_tiles(groups, tokens), most_by_search(tiling, groups, tokens))
          << groups << " groups, " << tokens << " tokens";
    }
  }
}

// Each token's group, by the rule in docs/epilogues.md.
std::vector<int> documented_groups(const Ends& ends, int tokens) {
  std::vector<int> owners;
  for (int group = 0; group < std::ssize(ends); ++group) {
    while (std::ssize(owners) < std::min(ends[group], tokens)) owners.push_back(group);
  }
  owners.resize(tokens, static_cast<int>(ends.size()));
  return owners;
}

std::vector<Ends> good_and_bad_ends() {
  std::vector<Ends> all = {{},
                           {100},
                           {0, 0, 30, 30, 31, 100},
                           {10, 40},
                           {60, 20, 80},
                           {-5, 50, -1, 70},
                           {50, 101, 60},
                           {INT32_MIN, 7, INT32_MAX, INT32_MIN}};
  constexpr int32_t kEdges[] = {-1, 0, 29, 30, 31, 99, 100, 101};
  for (const int32_t first : kEdges) {
    for (const int32_t second : kEdges) all.push_back({first, second, 65});
  }
  return all;
}

TEST(GroupEnds, GiveEachTokenItsGroupInEveryPanel) {
  constexpr int kTokens = 100;
  for (const Ends& ends : good_and_bad_ends()) {
    const std::vector<int> expected = documented_groups(ends, kTokens);
    for (const int first_token : {0, 30, 99}) {
      const Groups groups{ends.data(), static_cast<int>(ends.size()), first_token};
      for (int token = first_token; token < kTokens; ++token) {
        ASSERT_EQ(groups.group_of(token - first_token), expected[token])
            << testing::PrintToString(ends) << ", token " << token << " from " << first_token;
      }
    }
  }
}

TEST(GroupEnds, StayInsideTheLaunchWhateverTheyAre) {
  for (const Ends& ends : good_and_bad_ends()) {
    for (const auto& [first, count] : {std::pair(0, 100), {30, 40}, {(1 << 30) - 1, 1}}) {
      const Groups groups{ends.data(), static_cast<int>(ends.size()), first};
      for (int group = 0; group < groups.count; ++group) {
        EXPECT_EQ(groups.end_of(group, count),
                  std::clamp<int64_t>(int64_t{ends[group]} - first, 0, count));
      }
    }
  }
}

}  // namespace
}  // namespace tilewright::test
