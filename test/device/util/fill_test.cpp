// The utilities' fills and guards.

#include "tilewright/util/fill.hpp"

#include <gmock/gmock.h>

#include <cmath>
#include <set>

#include "device/support/support.hpp"
#include "testbed/device_test.hpp"
#include "tilewright/util/compare.hpp"
#include "tilewright/util/guard.hpp"

namespace tilewright::test {
namespace {

using testing::Each;
using util::Distribution;

constexpr util::Layout kPadded{TW_F16, 5, 7, TW_COLUMN_MAJOR, 9, 2, 70};
constexpr util::Layout kSample{TW_F64, 600, 500};  // More elements than a grid has threads.

std::vector<double> drawn(const util::Layout& layout, const Distribution& from, uint64_t seed = 0) {
  const util::DeviceMatrix matrix(layout);
  util::fill(matrix, from, seed);
  return util::download(matrix).values;
}

// Within five standard errors. Neither distribution has heavier tails than the Gaussian.
void expect_moments(const std::vector<double>& values, double mean, double variance) {
  const auto count = static_cast<double>(values.size());
  double sum = 0;
  double squares = 0;
  for (const double value : values) {
    sum += value;
    squares += (value - mean) * (value - mean);
  }
  EXPECT_NEAR(sum / count, mean, 5 * std::sqrt(variance / count));
  EXPECT_NEAR(squares / count, variance, 5 * variance * std::sqrt(2 / count));
}

DEVICE_TEST(Fill, L0_depends_on_the_seed_and_not_on_the_strides) {
  const Distribution from = Distribution::uniform(-1, 1);
  const std::vector<double> values = drawn(kPadded, from, 1);
  EXPECT_EQ(drawn({TW_F16, 5, 7, TW_ROW_MAJOR, 0, 2, 35}, from, 1), values);
  EXPECT_NE(drawn(kPadded, from, 2), values);
  EXPECT_FALSE(std::equal(values.begin(), values.begin() + 35, values.begin() + 35));
}

DEVICE_TEST(Fill, L0_integers_include_both_ends) {
  const std::vector<double> values = drawn({TW_BF16, 30, 30}, Distribution::integers(-2, 1));
  EXPECT_EQ(std::set(values.begin(), values.end()), (std::set<double>{-2, -1, 0, 1}));
}

DEVICE_TEST(Fill, L0_integer_types_take_all_their_values_in_both_orders) {
  for (const tw_type type : {TW_S8, TW_U8, TW_S4, TW_U4, TW_B1}) {
    const std::vector<double> values = drawn({type, 101, 99}, Distribution::all_of(type));
    const std::set distinct(values.begin(), values.end());
    EXPECT_EQ(distinct.size(), 1U << tw_type_bits(type));
    EXPECT_EQ(*distinct.begin(), util::range_of(type).least);
    EXPECT_EQ(drawn({type, 101, 99, TW_ROW_MAJOR}, Distribution::all_of(type)), values);
  }
}

DEVICE_TEST(Fill, L0_only_random_values_have_imaginary_parts) {
  const util::DeviceMatrix matrix({TW_CF32, 3, 2});
  util::fill(matrix, Distribution::constant(2));
  EXPECT_THAT(util::download(matrix).imag, Each(0));
  util::fill(matrix, Distribution::uniform(1, 2));
  const util::HostMatrix random = util::download(matrix);
  EXPECT_THAT(random.imag, Each(testing::Ge(1)));
  EXPECT_NE(random.imag, random.values);
}

DEVICE_TEST(Fill, L0_rounds_to_the_nearest_step) {
  EXPECT_THAT(drawn({TW_F64, 5, 1}, Distribution::sequential(-0.7, 0.3).rounded_to(0.25)),
              testing::ElementsAre(-0.75, -0.5, 0, 0.25, 0.5));
}

DEVICE_TEST(Fill, L0_is_finite_sees_one_element_and_no_padding) {
  const util::DeviceMatrix matrix(kPadded);
  util::fill({matrix.data, {TW_F16, static_cast<int64_t>(kPadded.bytes() / 2), 1}},
             Distribution::constant(NAN));
  for (const double value : {double{NAN}, -1e9}) {
    util::fill(matrix, Distribution::normal());
    EXPECT_TRUE(util::is_finite(matrix));
    util::fill(matrix.block(4, 6, 1, 1), Distribution::constant(value));
    EXPECT_FALSE(util::is_finite(matrix)) << value;
  }
}

DEVICE_TEST(Fill, L0_identity_and_sequence_are_the_same_in_both_orders) {
  for (const tw_order order : {TW_COLUMN_MAJOR, TW_ROW_MAJOR}) {
    const util::Layout layout{TW_BF16, 2, 3, order, 4, 2, 13};
    EXPECT_THAT(drawn(layout, Distribution::identity()),
                testing::ElementsAre(1, 0, 0, 1, 0, 0, 1, 0, 0, 1, 0, 0));
    EXPECT_THAT(drawn(layout, Distribution::sequential(5, -2)),
                testing::ElementsAre(5, 3, 1, -1, -3, -5, -7, -9, -11, -13, -15, -17));
  }
}

DEVICE_TEST(Fill, L1_reals_have_their_distribution) {
  const std::vector<double> values = drawn(kSample, Distribution::uniform(1, 7));
  EXPECT_THAT(values, Each(testing::AllOf(testing::Ge(1), testing::Le(7))));
  expect_moments(values, 4, 3);
  expect_moments(drawn(kSample, Distribution::normal(-1, 2)), -1, 4);
}

DEVICE_TEST(Guard, L0_poisons_the_elements_and_lets_them_be_written) {
  for (const tw_type type : kAllTypes) {
    const util::DeviceMatrix matrix({type, 5, 7, TW_COLUMN_MAJOR, 16, 2, 120},
                                    {.offset = 8, .guard_bytes = 256});
    util::poison(matrix);
    const util::HostMatrix poisoned = util::download(matrix);
    if (tw_type_bits(type) >= 8) {
      EXPECT_THAT(poisoned.values, Each(testing::NanSensitiveDoubleEq(util::poison_of(type))));
    }
    EXPECT_THAT(poisoned.imag, Each(testing::IsNan()));
    util::fill(matrix, Distribution::normal());
    EXPECT_EQ(util::find_stray_write(matrix), std::nullopt) << tw_type_name(type);
  }
}

DEVICE_TEST(Guard, L0_finds_one_byte_in_margins_padding_and_gaps) {
  const util::DeviceMatrix matrix(kPadded, {.guard_bytes = 256});
  const int64_t end = static_cast<int64_t>(kPadded.bytes());
  for (const int64_t place : {-256L, -1L, 10L, 139L, end, end + 255}) {
    util::poison(matrix);
    const std::byte zero{};
    util::device_memory::copy_to_device(static_cast<std::byte*>(matrix.data) + place, &zero);
    EXPECT_EQ(util::find_stray_write(matrix), place);
  }
}

}  // namespace
}  // namespace tilewright::test
