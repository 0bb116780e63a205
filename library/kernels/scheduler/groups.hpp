// From a work index to a tile of a grouped product, whose groups only the device knows.
#pragma once

#include <cstdint>

#include "kernels/arithmetic.hpp"

namespace tilewright {

struct Groups {
  const int32_t* ends;
  int count;
  int first_token;  // The first of the call's tokens that this launch has.

  // Earlier groups belong to another launch, and matter only for where this one's begin. Its
  // weights, scales and biases start with this group's.
  int first_group = 0;

  // Where a group ends among a launch's `tokens`, unless an earlier group ends later.
  [[nodiscard]] constexpr int end_of(int group, int tokens) const {
    const int end = ends[group];
    return end < first_token ? 0 : lesser(end - first_token, tokens);
  }

  // Returns `count` if the token is in no group.
  [[nodiscard]] constexpr int group_of(int token) const {
    int group = 0;
    while (group < count && end_of(group, token + 1) <= token) ++group;
    return group;
  }

  constexpr bool operator==(const Groups&) const = default;
};

// A group's tokens, or a tile's.
struct Tokens {
  int begin;
  int end;
};

// A cluster's tile. It has no tokens if its index lies beyond the last group.
struct GroupTile {
  int group;    // Counted from the launch's first.
  int along_m;  // Counted in clusters' tiles.
  Tokens tokens;

  [[nodiscard]] constexpr bool empty() const { return tokens.begin == tokens.end; }
};

// A group's tokens are divided evenly among the fewest tiles, so that all take about as long. Tiles
// that share their weights follow one another, in bands.
struct GroupTiling {
  uint32_t along_m;
  Divisor width;  // The most tokens of a tile.
  uint32_t unit;  // A tile starts a multiple of this into its group. It divides `width`.
  uint32_t band_width;

  [[nodiscard]] constexpr uint32_t along_n(Tokens group) const {
    return (group.end - group.begin + width.value() - 1) / width;
  }

  [[nodiscard]] constexpr uint32_t tiles_in(Tokens group) const { return along_n(group) * along_m; }

  // An upper bound, whatever the groups' ends are.
  [[nodiscard]] constexpr int64_t most_tiles(int64_t groups, int64_t tokens) const {
    const int64_t filled = lesser(groups, tokens);
    return (filled + (tokens - filled) / width.value()) * along_m;
  }

  [[nodiscard]] constexpr GroupTile tile(int group, Tokens tokens, uint32_t index) const {
    const uint32_t columns = along_n(tokens);
    const uint32_t band = lesser(band_width, columns);
    const uint32_t first = index / (band * along_m) * band;
    const uint32_t in_band = index - first * along_m;
    const uint32_t breadth = lesser(band, columns - first);
    const uint32_t column = first + in_band % breadth;

    const auto units = ceil_div<uint32_t>(tokens.end - tokens.begin, unit);
    const auto start = [&](uint32_t at) {
      const uint32_t before = at * (units / columns) + lesser(at, units % columns);
      return lesser(tokens.begin + static_cast<int>(before * unit), tokens.end);
    };
    return {group, static_cast<int>(in_band / breadth), {start(column), start(column + 1)}};
  }
};

}  // namespace tilewright
