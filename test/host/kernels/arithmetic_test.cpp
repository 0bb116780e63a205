#include "kernels/arithmetic.hpp"

#include <gtest/gtest.h>

#include <random>
#include <vector>

namespace tilewright::test {
namespace {

constexpr uint32_t kLargest = INT32_MAX;

TEST(Divisor, AgreesWithDivisionWhereTheQuotientChanges) {
  std::vector<uint32_t> values = {kLargest};
  std::mt19937 engine(1);  // NOLINT(bugprone-random-generator-seed): a failure must repeat.
  for (uint32_t value = 1; value <= 2000; ++value) values.push_back(value);
  for (int bits = 2; bits <= 30; ++bits) {
    const uint32_t power = 1U << bits;
    values.insert(values.end(), {power - 1, power, power + 1});
    for (int i = 0; i < 100; ++i) values.push_back(power + engine() % power);
  }
  for (const uint32_t value : values) {
    const Divisor divisor(value);
    const uint32_t last =
        kLargest / value * value;  // The multiplier's error grows with the number.
    for (const uint32_t number : {0U, value - 1, value, last - 1, last, kLargest}) {
      ASSERT_EQ(number / divisor, number / value) << number << " / " << value;
      ASSERT_EQ(number % divisor, number % value) << number << " % " << value;
    }
  }
}

TEST(Rounding, GoesUpWithoutOverflow) {
  EXPECT_EQ(ceil_div(0, 8), 0);
  EXPECT_EQ(ceil_div(8, 8), 1);
  EXPECT_EQ(ceil_div(9, 8), 2);
  EXPECT_EQ(ceil_div(INT32_MAX, 2), 1 << 30);
  EXPECT_EQ(round_up(16, 8), 16);
  EXPECT_EQ(round_up(17, 8), 24);
}

}  // namespace
}  // namespace tilewright::test
