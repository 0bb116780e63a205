// Where the warp-level kernels put elements in shared memory and in registers.

#include <gmock/gmock.h>

#include <algorithm>
#include <array>
#include <map>
#include <set>
#include <string>

#include "kernels/warp/geometry.hpp"

namespace tilewright::test {
namespace {

using warp::AccumulatorMap;
using warp::FragmentMap;
using warp::Geometry;
using warp::kLanes;
using warp::LaneLayout;
using warp::Operand;
using warp::Place;
using warp::ThreadMap;

struct Lines {
  int pitch;
  int swizzle;
};

// A square tile in the layout nn, so that A's lines run along m and B's along k.
struct Row {
  const char* name;
  tw_math math;
  tw_shape instruction;
  int bits;
  int accumulator_bits;
  int side;
  int depth;
  Lines a;
  Lines b;
  int slices = 1;
  int products = 1;  // Each has `side` rows.

  [[nodiscard]] Geometry geometry() const {
    tw_kernel kernel{};
    kernel.math = math;
    kernel.accumulator = accumulator_bits == 16 ? TW_F16 : TW_F32;
    kernel.op_a = math == TW_MATH_MMA && bits < 16 ? TW_OP_T : TW_OP_N;
    kernel.tile = {products * side, side, depth};
    kernel.warps = {2, 2, slices};
    kernel.instruction = instruction;
    kernel.threads = 4 * kLanes * slices;
    const warp::Policy policy{a.pitch, a.swizzle, 0, b.pitch, b.swizzle, 0, 16, 0, false, 1};
    return Geometry::of(kernel, policy, {bits, bits, accumulator_bits}, products);
  }
};

constexpr tw_math kSimt = TW_MATH_SIMT;
constexpr tw_math kMma = TW_MATH_MMA;
constexpr auto kRows = std::to_array<Row>({
    {"simt_f32", kSimt, {1, 1, 1}, 32, 32, 128, 8, {512, 0}, {528, 0}},
    {"simt_ragged", kSimt, {1, 1, 1}, 32, 32, 48, 3, {192, 0}, {208, 0}},
    {"simt_widened", kSimt, {1, 1, 1}, 16, 32, 64, 8, {256, 0}, {272, 0}},
    {"simt_cf64", kSimt, {1, 1, 1}, 128, 128, 32, 8, {512, 0}, {528, 0}},
    {"half2", kSimt, {1, 1, 2}, 16, 16, 64, 16, {256, 0}, {272, 0}},
    {"dp4a", kSimt, {1, 1, 4}, 8, 32, 128, 32, {512, 0}, {528, 0}},
    {"wmma_f16", TW_MATH_WMMA, {16, 16, 16}, 16, 32, 64, 32, {160, 0}, {96, 0}},
    {"wmma_s8", TW_MATH_WMMA, {16, 16, 16}, 8, 32, 64, 64, {80, 0}, {80, 0}},
    {"volta", kMma, {16, 16, 4}, 16, 32, 128, 32, {256, 16}, {64, 16}},
    {"volta_f16_sums", kMma, {16, 16, 4}, 16, 16, 64, 32, {128, 16}, {64, 16}},
    {"volta_one_k_block", kMma, {16, 16, 4}, 16, 32, 64, 4, {128, 16}, {8, 0}},
    {"turing_f16", kMma, {16, 8, 8}, 16, 32, 128, 32, {256, 16}, {64, 16}},
    {"turing_s4", kMma, {8, 8, 32}, 4, 32, 64, 128, {64, 16}, {64, 16}},
    {"f16", kMma, {16, 8, 16}, 16, 32, 128, 64, {256, 16}, {128, 16}},
    {"f16_narrow", kMma, {16, 8, 16}, 16, 32, 32, 16, {64, 16}, {32, 16}},
    {"f16_padded", kMma, {16, 8, 16}, 16, 32, 96, 48, {208, 0}, {112, 0}},
    {"f16_sliced", kMma, {16, 8, 16}, 16, 32, 64, 128, {128, 16}, {256, 16}, 4},
    {"f16_gated", kMma, {16, 8, 16}, 16, 32, 64, 64, {128, 16}, {128, 16}, 1, 2},
    {"tf32", kMma, {16, 8, 8}, 32, 32, 128, 16, {512, 32}, {64, 16}},
    {"s8", kMma, {16, 8, 32}, 8, 32, 128, 128, {128, 16}, {128, 16}},
    {"b1", kMma, {16, 8, 256}, 1, 32, 64, 512, {64, 16}, {64, 16}},
    {"f64_m8", kMma, {8, 8, 4}, 64, 64, 64, 16, {512, 32}, {128, 32}},
    {"f64_m16", kMma, {16, 8, 8}, 64, 64, 64, 16, {512, 32}, {128, 32}},
    {"cf64", kMma, {16, 8, 4}, 128, 128, 64, 8, {1024, 32}, {128, 64}},
});

class WarpMaps : public testing::TestWithParam<Row> {};

using Pair = std::pair<int, int>;
Pair as_pair(Place place) { return {place.side, place.k}; }

// Calls `visit(place of the warp's k-block, read)` for all that a block reads of a stage.
template <class Visit>
void for_each_read(const FragmentMap& map, int slices, Visit visit) {
  const int depth = map.operand.extent.k / slices;
  for (int side = 0; side < map.operand.extent.side; side += map.extent) {
    for (int k = 0; k < map.operand.extent.k; k += map.shape.k) {
      for (int read = 0; read < map.reads(); ++read) {
        visit(Place{side, k / depth * depth}, map.offset(read) + Place{0, k % depth});
      }
    }
  }
}

TEST_P(WarpMaps, ThreadsLoadEveryVectorOnceToBytesOfItsOwn) {
  const Geometry geometry = GetParam().geometry();
  for (const ThreadMap& map : {geometry.a, geometry.b}) {
    const Operand& operand = map.operand;
    const int together = std::min(map.vector, operand.neighbours());
    const int bytes = together * operand.held_bits / 8;
    std::set<int> addresses;
    for (int thread = 0; thread < map.threads; ++thread) {
      for (int vector = 0; vector < map.count(); ++vector) {
        for (int i = 0; map.exists(thread, vector) && i < map.vector; i += together) {
          const Place by = map.offset(vector) + operand.place(i, 0);
          const Place place = map.first(thread) + by;
          ASSERT_TRUE(place.side < operand.extent.side && place.k < operand.extent.k);
          ASSERT_EQ(operand.moved(operand.offset(map.first(thread)), by), operand.offset(place));
          ASSERT_EQ(operand.offset(place) % bytes, 0);
          ASSERT_TRUE(addresses.insert(operand.offset(place)).second);
        }
      }
    }
    EXPECT_EQ(std::ssize(addresses) * together, operand.extent.side * operand.extent.k);
  }
}

TEST_P(WarpMaps, ReadsFindTheirPlacesFromALanesFirstAddress) {
  const AccumulatorMap accumulators = GetParam().geometry().accumulators;
  for (const FragmentMap& map : {accumulators.a, accumulators.b}) {
    for_each_read(map, GetParam().slices, [&](Place origin, Place by) {
      for (int lane = 0; lane < kLanes; ++lane) {
        const Place first = origin + map.first(lane);
        ASSERT_EQ(map.operand.moved(map.operand.offset(first), by), map.operand.offset(first + by));
      }
    });
  }
}

// Shared memory serves 128 bytes at a time: to a whole warp, or to its halves or quarters.
TEST_P(WarpMaps, LanesThatAreServedTogetherNeverMeetInABank) {
  const AccumulatorMap accumulators = GetParam().geometry().accumulators;
  for (const FragmentMap& map : {accumulators.a, accumulators.b}) {
    int bytes = map.reads_matrices() ? 16 : map.operand.bits / 8;
    if (map.layout == LaneLayout::kQuadPairs) bytes = 8;
    if (map.layout == LaneLayout::kSimt)
      bytes = map.per_read() * map.shape.k * map.operand.held_bits / 8;
    const int together = std::min(kLanes, 128 / bytes);
    for_each_read(map, GetParam().slices, [&](Place origin, Place by) {
      std::map<Pair, int> served;
      for (int lane = 0; lane < kLanes; ++lane) {
        const int address = map.operand.offset(origin + map.first(lane) + by);
        const auto in_bank = served.emplace(Pair{lane / together, address % 128}, address).first;
        ASSERT_EQ(in_bank->second, address) << "lane " << lane;
      }
    });
  }
}

TEST_P(WarpMaps, LanesHoldEveryAccumulatorOnceAndLeaveInWholeColumns) {
  const AccumulatorMap map = GetParam().geometry().accumulators;
  std::set<Pair> places;
  for (int lane = 0; lane < kLanes; ++lane) {
    for (int index = 0; index < map.count(); ++index) {
      const Position place = map.first(lane) + map.offset(index);
      ASSERT_LT(place.m, map.a.extent);
      ASSERT_EQ(place.n / map.period(), index / (map.period() * map.a.extent / kLanes));
      places.emplace(place.m, place.n);
    }
  }
  EXPECT_EQ(std::ssize(places), map.a.extent * map.b.extent);
}

// An epilogue fragment takes its rows and the distance of its columns from its first vector alone.
TEST_P(WarpMaps, StacksOfVectorsShareTheirRowsAndCoverTheStagingBufferOnce) {
  const AccumulatorMap map = GetParam().geometry().accumulators;
  for (const auto& [rows, most] : {Pair{4, 4}, Pair{4, 2}, Pair{4, 1}, Pair{1, 4}, Pair{1, 2}}) {
    const ThreadMap lanes = map.staging_map(32, rows);
    const int height = std::min(lanes.line_count(), most);
    std::multiset<Pair> covered;
    for (int lane = 0; lane < kLanes; ++lane) {
      for (int index = 0; index < lanes.count(); ++index) {
        const auto place = [&](int level) {
          return lanes.first(lane) +
                 lanes.offset(lanes.index_in_stack(height, index / height, level));
        };
        const int level = index % height;
        ASSERT_EQ(as_pair(place(level)), as_pair(place(0) + Place{0, level * lanes.across()}));
        if (place(level).k < map.period()) covered.insert(as_pair(place(level)));
      }
    }
    std::multiset<Pair> staging;
    for (int row = 0; row < map.a.extent; row += rows) {
      for (int column = 0; column < map.period(); ++column) staging.emplace(row, column);
    }
    EXPECT_EQ(covered, staging) << rows << " rows in up to " << most << " columns";
  }
}

INSTANTIATE_TEST_SUITE_P(, WarpMaps, testing::ValuesIn(kRows),
                         [](const auto& info) { return info.param.name; });

AccumulatorMap maps_of(const std::string& name) {
  return std::ranges::find(kRows, name, &Row::name)->geometry().accumulators;
}

TEST(WarpGeometry, AGatesTileHasHalfOfItsRowsInEachProduct) {
  const Geometry geometry = std::ranges::find(kRows, 2, &Row::products)->geometry();
  EXPECT_EQ(as_pair(geometry.a.operand.extent), Pair(64, 64));
  EXPECT_EQ(Pair(geometry.accumulators.a.extent, geometry.accumulators.b.extent), Pair(32, 32));
}

// The expected places are those in the PTX manual's figures.
TEST(WarpFragments, LdmatrixTakesBlocksInTheOrderOfTheInstructionsRegisters) {
  const AccumulatorMap maps = maps_of("s8");
  const auto blocks = [](const FragmentMap& map) {
    return std::array{as_pair(map.first(0)), as_pair(map.first(8)), as_pair(map.first(16)),
                      as_pair(map.first(24)), as_pair(map.offset(1))};
  };
  EXPECT_THAT(blocks(maps.a),
              testing::ElementsAre(Pair{0, 0}, Pair{8, 0}, Pair{0, 16}, Pair{8, 16}, Pair{16, 0}));
  EXPECT_THAT(blocks(maps.b),
              testing::ElementsAre(Pair{0, 0}, Pair{0, 16}, Pair{8, 0}, Pair{8, 16}, Pair{16, 0}));
}

TEST(WarpFragments, ALaneOfAQuadHoldsItsRowAndItsK) {
  const AccumulatorMap maps = maps_of("f64_m16");
  EXPECT_EQ(as_pair(maps.a.first(22) + maps.a.offset(1)), Pair(13, 2));
  EXPECT_EQ(as_pair(maps.a.first(22) + maps.a.offset(2)), Pair(5, 6));
  EXPECT_EQ(as_pair(maps.b.first(22) + maps.b.offset(1)), Pair(5, 6));
  const Position last = maps.first(22) + maps.offset(3);
  EXPECT_EQ(Pair(last.m, last.n), Pair(13, 5));
}

}  // namespace
}  // namespace tilewright::test
