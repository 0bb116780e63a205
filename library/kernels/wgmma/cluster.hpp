// The blocks of a cluster, and which of them multicast to one another.
#pragma once

#include <cstdint>

#include "kernels/arithmetic.hpp"

namespace tilewright::wgmma {

// The blocks that need the same tile of an operand. Each loads some of its rows, for all of them.
struct MulticastGroup {
  int index;      // This block's, within the group.
  uint16_t mask;  // A bit for the rank of each.
  bool several;
};

// Its sides are powers of two. Ranks run along m first.
class Cluster {
 public:
  constexpr Cluster(int m, int n) : m_(m), n_(n) {
    while (1 << m_shift_ < m) ++m_shift_;
    while (1 << shift_ < m * n) ++shift_;
    for (int column = 0; column < n; ++column) first_row_ |= 1 << (column * m);
  }

  [[nodiscard]] constexpr int blocks() const { return 1 << shift_; }

  // If so, some of its blocks share no loads.
  [[nodiscard]] constexpr bool has_diagonals() const { return m_ > 1 && n_ > 1; }

  // These take a block's index in the grid, or the size of the grid.
  [[nodiscard]] constexpr uint32_t index_of(uint32_t block) const { return block >> shift_; }
  [[nodiscard]] constexpr int rank_of(uint32_t block) const {
    return static_cast<int>(block & (blocks() - 1));
  }

  // Counted in blocks' tiles, from the cluster's place among the clusters.
  [[nodiscard]] constexpr Position place_of(uint32_t block, Position cluster = {0, 0}) const {
    return {cluster.m * m_ + (rank_of(block) & (m_ - 1)),
            cluster.n * n_ + (rank_of(block) >> m_shift_)};
  }

  [[nodiscard]] constexpr MulticastGroup sharing_a(uint32_t block) const {
    const Position place = place_of(block);
    return {place.n, static_cast<uint16_t>(first_row_ << place.m), n_ > 1};
  }

  [[nodiscard]] constexpr MulticastGroup sharing_b(uint32_t block) const {
    const Position place = place_of(block);
    return {place.m, static_cast<uint16_t>(((1 << m_) - 1) << (place.n * m_)), m_ > 1};
  }

 private:
  int m_;
  int n_;
  int m_shift_ = 0;
  int shift_ = 0;
  int first_row_ = 0;  // A mask of ranks.
};

}  // namespace tilewright::wgmma
