// The comparison of two matrices, on the host and on the GPU.

#include "tilewright/util/compare.hpp"

#include <cmath>

#include "device/support/support.hpp"
#include "host/throws.hpp"
#include "testbed/device_test.hpp"
#include "tilewright/util/fill.hpp"

namespace tilewright::test {
namespace {

using testing::FieldsAre;
using util::Closeness;
using util::Distribution;
using util::HostMatrix;

struct Pair {
  double one, other;
  Closeness closeness;
  bool match;
};

constexpr Closeness kQuarter{.epsilon = 0.25, .nonzero_floor = 1};
constexpr Pair kPairs[] = {
    {1, 1, {}, true},
    {0.0, -0.0, {}, true},
    {1, 1 + 0x1p-52, {}, false},
    {0, 0x1p-1074, {}, false},
    {3, 4.99, kQuarter, true},
    {3, 5, kQuarter, false},  // The bound itself is too far.
    {0, 0.24, kQuarter, true},
    {0, 0.25, kQuarter, false},
    {0.1, -0.1, kQuarter, true},  // The sum is below the floor.
    {0.1, -0.2, kQuarter, false},
    {0, 4, {.epsilon = 2, .nonzero_floor = 1}, false},  // Against zero only the floor counts.
    {0.9e308, 1.7e308, kQuarter, false},                // The sum overflows.
    {INFINITY, INFINITY, {}, true},
    {INFINITY, 1, kQuarter, false},
    {NAN, 1, kQuarter, false},
    {NAN, NAN, kQuarter, false},
    {NAN, NAN, {}, false},
    {NAN, NAN, {.nan_matches_nan = true}, true},
    {NAN, 1, {.nan_matches_nan = true}, false}};

template <class Compare>
void expect_verdicts(Compare compare) {
  for (const auto& [one, other, closeness, match] : kPairs) {
    const HostMatrix left{1, 1, 1, {one}};
    const HostMatrix right{1, 1, 1, {other}};
    EXPECT_EQ(compare(left, right, closeness).passed(), match) << one << " and " << other;
    EXPECT_EQ(compare(right, left, closeness).passed(), match) << other << " and " << one;
  }
}

TEST(Compare, L0_follows_epsilon_and_the_floor_on_the_host) {
  expect_verdicts([](const auto&... arguments) { return util::compare(arguments...); });
}

TEST(Compare, L0_locates_the_first_and_the_worst_on_the_host) {
  const HostMatrix got{2, 3, 2, {0, 0, 0, 1, 0, 0, 0, 0, 0, 0, 9, 2}};
  const HostMatrix zeros{2, 3, 2, std::vector<double>(12)};
  EXPECT_THAT(util::compare(got, zeros), FieldsAre(3, FieldsAre(0, 1, 1, 1, 0, 0, false),
                                                   FieldsAre(1, 0, 2, 9, 0, 0, false), testing::_));
}

TEST(Compare, L0_counts_a_complex_element_once_and_names_its_worse_part) {
  const HostMatrix got{1, 3, 1, {1, 2, 3}, TW_CF64, {0, 0, 5}};
  const util::Comparison found = util::compare(got, {1, 3, 1, {1, 3, 4}});
  EXPECT_THAT(found, FieldsAre(2, FieldsAre(0, 0, 1, 2, 3, 0, false),
                               FieldsAre(0, 0, 2, 5, 0, 0, true), testing::_));
  EXPECT_THAT(to_string(found), testing::HasSubstr("imaginary part: got 5"));
}

TEST(Compare, L0_refuses_unlike_shapes_and_a_bad_closeness) {
  const util::MatrixView wide{nullptr, {TW_F32, 2, 3}};
  const util::MatrixView tall{nullptr, {TW_F32, 3, 2}};
  EXPECT_THAT([&] { util::compare(wide, tall); }, throws(TW_INVALID_ARGUMENT, "2 x 3 and 3 x 2"));
  EXPECT_THAT([&] { util::compare(wide, wide, {.epsilon = -1}); },
              throws(TW_INVALID_ARGUMENT, "epsilon"));
  EXPECT_THAT([&] { util::compare(wide, wide, {.nonzero_floor = NAN}); },
              throws(TW_INVALID_ARGUMENT, "nonzero_floor"));
  EXPECT_TRUE(util::compare(util::MatrixView{}, util::MatrixView{}).passed());
}

DEVICE_TEST(Compare, L0_follows_epsilon_and_the_floor) {
  const util::DeviceMatrix got({TW_F64, 1, 1});
  const util::DeviceMatrix expected({TW_F64, 1, 1});
  expect_verdicts([&](const HostMatrix& one, const HostMatrix& other, const Closeness& closeness) {
    util::upload(got, one);
    util::upload(expected, other);
    return util::compare(got, expected, closeness);
  });
}

DEVICE_TEST(Compare, L0_locates_mismatches_across_types_orders_and_strides) {
  const Stream stream = make_stream();
  // More elements than a grid has threads.
  const util::DeviceMatrix got({TW_BF16, 600, 500, TW_ROW_MAJOR, 503, 2, 400'000});
  const util::DeviceMatrix expected({TW_F32, 600, 500, TW_COLUMN_MAJOR, 0, 2, 300'000});
  const auto compare = [&] { return util::compare(got, expected, {}, stream.get()); };
  util::fill(got, Distribution::integers(-3, 3), 1, stream.get());
  util::fill(expected, Distribution::integers(-3, 3), 1, stream.get());
  EXPECT_TRUE(compare().passed());

  util::fill(got.block(599, 7, 1, 2), Distribution::constant(8), 0, stream.get());
  util::fill(got.block(5, 499, 1, 1), Distribution::sequential(16, 16), 0, stream.get());
  const auto any = testing::_;
  EXPECT_THAT(compare(), FieldsAre(6, FieldsAre(0, 599, 7, 8, any, 0, false),
                                   FieldsAre(1, 5, 499, 32, any, 0, false), any));
}

}  // namespace
}  // namespace tilewright::test
