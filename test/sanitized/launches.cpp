#include "sanitized/launches.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <stdexcept>
#include <vector>

#include "kernels/skinny/params.hpp"
#include "kernels/warp/params.hpp"
#include "kernels/wgmma/params.hpp"
#include "runtime/problem/fold.hpp"
#include "testbed/variants.hpp"
#include "tilewright/util/matrix.hpp"

namespace tilewright::test {
namespace {

void demand(bool holds, const char* fault) {
  if (!holds) throw std::logic_error(fault);
}

// What a kernel of any family reads in its parameters.
struct Orders {
  Schedule schedule;
  Output output;
  Partials partials;
  int k;
  Position tile;  // The part of D that a cluster writes.
  int blocks;     // That share it.
  Groups groups{};
  GroupTiling group_tiling{};
};

template <class Params>
Orders with_groups(Orders orders, const Launch& launch) {
  if (!is_grouped(launch.entry->description)) return orders;
  const auto& params = *static_cast<const Params*>(launch.params);
  orders.groups = params.groups;
  orders.groups.ends = reinterpret_cast<const int32_t*>(copied_to(params.groups.ends).data());
  orders.group_tiling = params.group_tiling;
  return orders;
}

Orders orders_of(const Launch& launch) {
  const tw_kernel& kernel = launch.entry->description;
  Position tile{kernel.tile.m / rows_per_feature(kernel), kernel.tile.n};
  if (kernel.math != TW_MATH_WGMMA) {
    const auto& its = *static_cast<const warp::Params*>(launch.params);
    return with_groups<warp::VariantParams>(
        {its.schedule, its.output, its.partials, its.k, tile, 1}, launch);
  }
  const auto& its = *static_cast<const wgmma::Params*>(launch.params);
  (wgmma::policy_of(*launch.entry).swap ? tile.m : tile.n) = its.width;
  const Position cluster = its.cluster.place_of(0, {1, 1});
  tile = {tile.m * cluster.m, tile.n * cluster.n};
  return with_groups<wgmma::LayerParams>(
      {its.schedule, its.output, its.partials, its.k, tile, its.cluster.blocks()}, launch);
}

// Ranges of whole numbers, as their starts and ends.
using Ranges = std::multiset<std::pair<int64_t, int64_t>>;

bool cover_once(const Ranges& ranges, int64_t begin, int64_t end) {
  for (const auto& range : ranges) {
    if (range.first != begin || range.second <= begin) return false;
    begin = range.second;
  }
  return begin == end;
}

void check_scratch(const tw_kernel& kernel, const Orders& orders, const Work& work,
                   std::span<const std::byte> scratch) {
  const auto holds = [&](const void* begin, int64_t bytes) {
    const auto* first = static_cast<const std::byte*>(begin);
    return first >= scratch.data() && first + bytes <= scratch.data() + scratch.size();
  };
  const auto [sums, arrivals] = orders.partials;
  const int64_t sum_bytes = std::max(tw_type_bits(kernel.accumulator) / 8, 4);
  if (orders.schedule.split() == TW_SPLIT_PARALLEL) {
    const int64_t matrices = int64_t{work.tile.batch + 1} * work.slice.count;
    demand(holds(sums.data, matrices * sums.ld * orders.output.n * sum_bytes),
           "partial sums lie outside the scratch memory");
  } else if (orders.schedule.split() != TW_SPLIT_CLUSTER && work.slice.count > 1) {
    const int64_t slot = sum_bytes * orders.blocks * kernel.tile.m * kernel.tile.n;
    const int64_t bytes = (work.slice.first_slot + work.slice.count) * slot;
    const int64_t counters = int64_t{work.slice.tile + 1} * orders.blocks * kMostTeams;
    demand(holds(sums.data, bytes) && holds(arrivals, counters * 4) &&
               static_cast<const std::byte*>(sums.data) + bytes <=
                   reinterpret_cast<const std::byte*>(arrivals),
           "a slot or a counter lies outside its scratch memory");
  }
}

bool lies_within(const Work& work, const tw_kernel& kernel, const Orders& orders) {
  const auto [m, n] = work.tile.cluster;
  return m >= 0 && m < ceil_div(orders.output.m, orders.tile.m) && n >= 0 &&
         n < ceil_div(orders.output.n, orders.tile.n) && work.first_k_tile >= 0 &&
         work.k_tiles >= 0 && work.first_k_tile + work.k_tiles <= ceil_div(orders.k, kernel.tile.k);
}

// Returns the number of batches.
int64_t follow_schedule(const tw_kernel& kernel, const Orders& orders,
                        std::span<const std::byte> scratch) {
  const int64_t down = ceil_div(orders.output.m, orders.tile.m);
  const int64_t across = ceil_div(orders.output.n, orders.tile.n);
  std::vector<Ranges> k_tiles;  // Of each tile.
  for (uint32_t index = 0; index < orders.schedule.size(); ++index) {
    const Work work = orders.schedule[index];
    if (work.k_tiles == 0) continue;
    const auto [batch, place] = work.tile;
    demand(lies_within(work, kernel, orders), "a tile lies outside D, or a k-tile beyond k");
    k_tiles.resize(std::max<size_t>(k_tiles.size(), (batch + 1) * down * across));
    k_tiles[(batch * across + place.n) * down + place.m].emplace(work.first_k_tile,
                                                                 work.first_k_tile + work.k_tiles);
    check_scratch(kernel, orders, work, scratch);
  }
  for (const Ranges& of_tile : k_tiles) {
    demand(cover_once(of_tile, 0, ceil_div(orders.k, kernel.tile.k)),
           "a k-tile of a tile is taken twice, or never");
  }
  return std::ssize(k_tiles) / (down * across);
}

// Only the search for an index's group is left out, because a warp does that.
void follow_groups(const Orders& orders) {
  const GroupTiling& tiling = orders.group_tiling;
  int64_t tiles = 0;
  const int first = orders.groups.first_group;
  Tokens group{0, 0};
  for (int number = 0; number < orders.groups.count; ++number) {
    group = {group.end, std::max(group.end, orders.groups.end_of(number, orders.output.n))};
    if (number < first) continue;
    std::vector<Ranges> rows(ceil_div(orders.output.m, orders.tile.m));
    for (uint32_t index = 0; index < tiling.tiles_in(group); ++index, ++tiles) {
      const GroupTile tile = tiling.tile(number, group, index);
      demand(tile.tokens.end - tile.tokens.begin <= orders.tile.n, "a tile has too many tokens");
      rows.at(tile.along_m).emplace(tile.tokens.begin, tile.tokens.end);
    }
    for (const Ranges& tokens : rows) {
      demand(cover_once(tokens, group.begin, group.end), "a token is taken twice, or never");
    }
  }
  demand(tiles <= tiling.most_tiles(orders.groups.count - first, orders.output.n),
         "the groups have more tiles than the grid allows for");
}

const skinny::Params& skinny_params(const Launch& launch) {
  return *static_cast<const skinny::Params*>(launch.params);
}

// In the order m, n, k and products.
std::array<int64_t, 4> sides_of(skinny::Coord of) { return {of.m, of.n, of.k, of.product}; }

bool lies_within(const skinny::TileRange& range, const skinny::TileStream& tiles) {
  bool within = range.count > 0;
  for (size_t side = 0; side < 4; ++side) {
    const int64_t first = sides_of(range.origin).at(side);
    const int64_t last = first + sides_of(tiles.advance).at(side) * (range.count - 1);
    within = within && first >= 0 && first % sides_of(tiles.tile).at(side) == 0 &&
             last < sides_of(tiles.size).at(side);
  }
  return within;
}

// Returns the number of batches.
int64_t follow_stream(const Launch& launch, std::span<const std::byte> scratch) {
  const skinny::Params& params = skinny_params(launch);
  const skinny::TileStream& tiles = params.tiles;
  const auto [rows, columns] = params.layout.swapped ? std::pair(tiles.size.n, tiles.size.m)
                                                     : std::pair(tiles.size.m, tiles.size.n);
  demand(rows == params.output.m && columns == params.output.n, "the tiles are not those of D");
  const uint32_t parts = tiles.parts.count().value();
  demand(launch.cluster_size == static_cast<int>(params.split == TW_SPLIT_CLUSTER ? parts : 1),
         "a cluster does not hold the parts of k");

  std::set<std::array<int64_t, 4>> taken;
  for (uint32_t index = 0; index < tiles.ranges; ++index) {
    const skinny::TileRange range = tiles[index];
    demand(lies_within(range, tiles), "a tile lies outside D, or a k-tile beyond k");
    const int64_t depth = tiles.tile.k + int64_t{tiles.advance.k} * (range.count - 1);
    demand(params.split != TW_SPLIT_NONE || (range.origin.k == 0 && depth >= tiles.size.k),
           "a range of k writes D, and not partial sums");
    for (int tile = 0; tile < range.count; ++tile) {
      demand(taken.insert(sides_of(range.origin + tiles.advance * tile)).second,
             "a tile is taken twice");
    }
  }
  int64_t count = 1;
  for (size_t side = 0; side < 4; ++side)
    count *= ceil_div(sides_of(tiles.size).at(side), sides_of(tiles.tile).at(side));
  demand(std::ssize(taken) == count, "a tile is never taken");

  if (params.split == TW_SPLIT_PARALLEL) {
    const int64_t column_bytes =
        int64_t{rows} * std::max(tw_type_bits(launch.entry->description.accumulator) / 8, 4);
    const auto begin = reinterpret_cast<uintptr_t>(scratch.data());
    const uintptr_t end = params.d.address(column_bytes, columns - 1, tiles.size.product - 1) +
                          (parts - 1) * params.slice_bytes;
    demand(params.d.address(0, 0, 0) >= begin && end <= begin + scratch.size(),
           "partial sums lie outside the scratch memory");
  }
  return tiles.size.product;
}

// It is one matrix if the library has folded the batches.
util::MatrixView d_as_planned(const Gemm& args, const Plan& plan) {
  util::MatrixView d = util::operands_of(args).d;
  const std::optional<Problem> folded = fold_batches(validate(args, Purpose::kPlanning));
  if (folded && args.explain(plan).find(" batches") == std::string::npos) {
    d.layout = {d.layout.type, folded->m(), folded->n(), TW_COLUMN_MAJOR, folded->d.ld};
  }
  return d;
}

// The parts of D that the launches write. They must be the cells of a grid, whose third side is the
// batches or the groups, and each must get all of k.
class Cells {
 public:
  Cells(const Gemm& args, const Plan& plan)
      : d_(d_as_planned(args, plan)), k_(args.k), groups_(args.groups.count) {}

  void add(const Output& output, int64_t k, tw_split split, int64_t batches,
           const Groups& groups = {}) {
    const util::Layout& layout = d_.layout;
    const auto start = reinterpret_cast<intptr_t>(d_.data);
    int64_t offset = reinterpret_cast<intptr_t>(output.d.data) - (d_.indirect ? 0 : start);
    offset /= layout.element_bytes();
    int64_t batch = layout.batch_stride == 0 ? 0 : offset / layout.batch_stride;
    offset -= batch * layout.batch_stride;
    if (d_.indirect) batch = output.d.addresses - static_cast<const uintptr_t*>(d_.data);
    const auto [column, row] = std::div(offset, layout.line_stride());
    Cell cell{{{row, row + output.m}, {column, column + output.n}, {batch, batch + batches}}};
    if (groups_ > 0) cell[2] = {groups.first_group, groups.count};
    demand(k == k_ || (split == TW_SPLIT_PARALLEL && batches == 1),
           "a range of k writes D, and not partial sums");
    cells_[cell] += k;
  }

  void check() const {
    const std::array extents{d_.layout.line_length(), d_.layout.line_count(),
                             groups_ > 0 ? groups_ : d_.layout.batches};
    size_t count = 1;
    for (size_t side = 0; side < extents.size(); ++side) {
      Ranges ranges;
      for (const auto& [cell, k] : cells_) {
        demand(k == k_, "a panel is launched twice, or misses a range of k");
        if (!ranges.contains(cell.at(side))) ranges.insert(cell.at(side));
      }
      demand(cover_once(ranges, 0, extents.at(side)), "the panels do not cover D once");
      count *= ranges.size();
    }
    demand(count == cells_.size(), "a panel is never launched");
  }

 private:
  using Cell = std::array<Ranges::value_type, 3>;

  util::MatrixView d_;
  int64_t k_;
  int64_t groups_;
  std::map<Cell, int64_t> cells_;  // The length of k that each has had.
};

}  // namespace

bool ends_within_the_product(const Launch& launch) {
  if (launch.entry == nullptr || is_grouped(launch.entry->description)) return true;
  if (is_skinny(launch.entry->description)) {
    const skinny::TileStream& tiles = skinny_params(launch).tiles;
    return tiles.ranges <= INT32_MAX && lies_within(tiles[tiles.ranges - 1], tiles);
  }
  const Orders orders = orders_of(launch);
  const uint32_t size = orders.schedule.size();
  return size <= INT32_MAX &&
         lies_within(orders.schedule[size - 1], launch.entry->description, orders);
}

std::string fault_in_launches(const Gemm& args, const Plan& plan) {
  const Plan chosen = args.select(plan);
  Cells cells(args, plan);
  const auto follow = [&](const Launch& launch) {
    demand(args.sm_limit == 0 || launch.blocks <= args.sm_limit, "a grid exceeds sm_limit");
    if (launch.entry == nullptr) return;
    const tw_kernel& kernel = launch.entry->description;
    demand(&kernel == chosen.kernel, "the kernel is not the plan's");
    const auto* lent = static_cast<const std::byte*>(args.workspace);
    const auto scratch = lent ? std::span(lent, args.workspace_bytes) : pooled_memory();
    if (is_skinny(kernel)) {
      const skinny::Params& params = skinny_params(launch);
      return cells.add(params.output, params.tiles.size.k, params.split,
                       follow_stream(launch, scratch));
    }
    const Orders orders = orders_of(launch);
    if (is_grouped(kernel)) follow_groups(orders);
    cells.add(orders.output, orders.k, orders.schedule.split(),
              is_grouped(kernel) ? 1 : follow_schedule(kernel, orders, scratch), orders.groups);
  };

  std::string fault;
  const auto note = [&](const auto& check) {  // No exception may pass through the library.
    try {
      check();
    } catch (const std::logic_error& error) {
      if (fault.empty()) fault = error.what();
    }
    return cudaSuccess;
  };
  on_launch = [&](const Launch& launch) { return note([&] { follow(launch); }); };
  args.run(plan);
  if (chosen.kernel != nullptr) note([&] { cells.check(); });
  return fault;
}

}  // namespace tilewright::test
