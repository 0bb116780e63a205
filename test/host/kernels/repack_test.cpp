// The arithmetic of the repack helper: its transposing, and the parts into which it splits an f32.

#include "kernels/helpers/repack.hpp"

#include <gmock/gmock.h>

#include <bit>
#include <cmath>
#include <limits>
#include <set>
#include <vector>

#include "kernels/mainloop/promotion_interval.hpp"
#include "kernels/transform/tf32_split.hpp"

namespace tilewright::test {
namespace {

using helpers::Square;

constexpr float kInfinity = std::numeric_limits<float>::infinity();

TEST(Repack, StripsReadEveryWordOfASquareWhereItWasWritten) {
  for (const Square square : {Square{1}, Square{4}}) {
    const int words_in_line = 4 * square.vectors_in_line();
    std::vector<int> shared(size_t{4} * Square::kVectors, -1);
    for (int line = 0; line < square.side(); ++line) {
      for (int word = 0; word < words_in_line; ++word) {
        shared.at(4 * square.place_of(line, word / 4) + word % 4) = line * words_in_line + word;
      }
    }
    std::set<int> seen;
    for (int index = 0; index < square.strips(); ++index) {
      const Square::Strip strip = square.strip(index);
      for (int i = 0; i < square.in_vector(); ++i) {
        const int read = shared.at(square.word_at(strip, i));
        ASSERT_EQ(read, (strip.vector * square.in_vector() + i) * words_in_line + strip.word);
        seen.insert(read);
      }
    }
    EXPECT_EQ(seen.size(), shared.size());
  }
}

TEST(Repack, AWarpReadsItsStripsFromDifferentBanks) {
  for (const Square square : {Square{1}, Square{4}}) {
    for (int first = 0; first < square.strips(); first += 32) {
      for (int line = 0; line < square.in_vector(); ++line) {
        std::set<uint32_t> banks;
        for (int lane = 0; lane < 32; ++lane) {
          banks.insert(square.word_at(square.strip(first + lane), line) % 32);
        }
        ASSERT_EQ(banks.size(), 32U);
      }
    }
  }
}

// What the tensor cores see of the parts.
std::pair<double, double> parts_of(float value) {
  const auto [high, low] = tf32_parts_of(std::bit_cast<uint32_t>(value));
  return {std::bit_cast<float>(high & ~0x1fffU), std::bit_cast<float>(low & ~0x1fffU)};
}

// As the instructions of a promotion interval give it.
double product_of(float a, float b) {
  constexpr wgmma::PromotionInterval kInterval{.instruction_k = 8, .of_tf32_parts = true};
  const auto at = [](float value, int k) {
    return k < kSplitInterleave ? parts_of(value).first : parts_of(value).second;
  };
  double sum = 0;
  for (int i = 0; i < kInterval.products(); ++i) {
    const auto [of_a, of_b] = kInterval.product(i);
    EXPECT_EQ(of_a % kSplitInterleave, of_b % kSplitInterleave);
    sum += at(a, of_a) * at(b, of_b) * kInterval.instruction_k / kSplitInterleave;
  }
  return sum;
}

TEST(Tf32Parts, LoseAtMostTheLastBit) {
  for (int i = 0; i < 100'000; ++i) {
    const float value = std::ldexp(std::sin(static_cast<float>(i)), i % 200 - 80);
    const auto [high, low] = parts_of(value);
    ASSERT_LE(std::abs(low), std::ldexp(std::abs(value), -11) * 1.001);
    ASSERT_LE(std::abs(high + low - value), std::ldexp(std::abs(value), -23));
  }
}

TEST(Tf32Parts, ThreeProductsMissOnlyThatOfTheLowParts) {
  const auto [a_high, a_low] = parts_of(1.2345678F);
  const auto [b_high, b_low] = parts_of(-7.654321F);
  EXPECT_EQ(product_of(1.2345678F, -7.654321F),
            (a_high + a_low) * (b_high + b_low) - a_low * b_low);
}

TEST(Tf32Parts, TheLargestNumberStaysFinite) {
  const float largest = std::numeric_limits<float>::max();
  EXPECT_LE(product_of(largest, 1), largest);
  EXPECT_GT(product_of(largest, 1), 0.999999 * largest);
}

TEST(Tf32Parts, InfinityAndNanMultiplyAsInF32) {
  for (const float other : {1.0F, 1.0001F, -0.9999F, 1e-30F, kInfinity, -kInfinity}) {
    EXPECT_EQ(product_of(kInfinity, other), kInfinity * other) << other;
    EXPECT_EQ(product_of(other, -kInfinity), -kInfinity * other) << other;
  }
  EXPECT_TRUE(std::isnan(product_of(kInfinity, 0)));
  for (const uint32_t nan : {0x7f80'0001U, 0xffff'ffffU}) {
    EXPECT_TRUE(std::isnan(product_of(std::bit_cast<float>(nan), 2)));
    EXPECT_TRUE(std::isnan(product_of(0, std::bit_cast<float>(nan))));
  }
}

}  // namespace
}  // namespace tilewright::test
