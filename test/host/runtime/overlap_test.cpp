// Against the bytes of small matrices, marked one by one.

#include "runtime/problem/overlap.hpp"

#include <gtest/gtest.h>

#include <bitset>
#include <random>

#include "host/fakes.hpp"

namespace tilewright::test {
namespace {

constexpr uintptr_t kBase = 4096;
constexpr int kDraws = 50'000;

Matrix draw(std::mt19937& engine, int64_t batches) {
  const auto below = [&](int64_t count) { return static_cast<int64_t>(engine() % count); };
  Matrix matrix{nullptr,
                below(2) == 0 ? TW_F16 : TW_F32,
                1 + below(4),
                1 + below(4),
                batches,
                below(2) == 0,
                0,
                0};
  matrix.data = static_cast<std::byte*>(fake::pointer(kBase + matrix.bytes(below(24))));
  if (matrix.line_count() > 1) matrix.ld = matrix.line_length() + below(8);
  if (batches > 1) matrix.batch_stride = below(40);
  return matrix;
}

std::bitset<1024> bytes_of(const Matrix& matrix) {
  std::bitset<1024> bytes;
  for (int64_t batch = 0; batch < matrix.batches; ++batch) {
    for (int64_t line = 0; line < matrix.line_count(); ++line) {
      const size_t first =
          matrix.address() - kBase + matrix.bytes(batch * matrix.batch_stride + line * matrix.ld);
      for (int64_t byte = 0; byte < matrix.bytes(matrix.line_length()); ++byte)
        bytes.set(first + byte);
    }
  }
  return bytes;
}

TEST(Overlap, IsExactForSingleMatrices) {
  std::mt19937 engine(1);  // NOLINT(bugprone-random-generator-seed): a failure must repeat.
  for (int i = 0; i < kDraws; ++i) {
    const Matrix left = draw(engine, 1);
    const Matrix right = draw(engine, 1);
    ASSERT_EQ(provably_overlap(left, right), (bytes_of(left) & bytes_of(right)).any())
        << "draw " << i;
  }
}

TEST(Overlap, NeverAccusesBatchesThatAreApartAndFindsMostOthers) {
  std::mt19937 engine(2);  // NOLINT(bugprone-random-generator-seed): a failure must repeat.
  int overlapping = 0;
  int found = 0;
  for (int i = 0; i < kDraws; ++i) {
    const Matrix left = draw(engine, 2 + i % 3);
    const Matrix right = draw(engine, left.batches);
    const bool overlaps = (bytes_of(left) & bytes_of(right)).any();
    const bool accused = provably_overlap(left, right);
    ASSERT_TRUE(overlaps || !accused) << "draw " << i;
    overlapping += overlaps ? 1 : 0;
    found += accused ? 1 : 0;
  }
  EXPECT_GT(2 * found, overlapping);
}

TEST(Overlap, AnswersAtOnceForBillionsOfLines) {
  const auto lines = [](uintptr_t address, int64_t ld) {
    auto* data = static_cast<std::byte*>(fake::pointer(address));
    return Matrix{data, TW_U8, 1, 1L << 40, 1, false, ld, 0};
  };
  EXPECT_FALSE(provably_overlap(lines(kBase, 2), lines(kBase + 1, 4)));
  EXPECT_TRUE(provably_overlap(lines(kBase, 2), lines(kBase + (1L << 40), 4)));
}

TEST(Overlap, NullAndEmptyMatricesShareNothing) {
  const Matrix whole = fake::problem_of(fake::call(8, 8, 8)).d;
  Matrix null = whole;
  null.data = nullptr;
  EXPECT_TRUE(provably_overlap(whole, whole));
  EXPECT_FALSE(provably_overlap(null, null));
  EXPECT_FALSE(provably_overlap(whole, whole.block({0, 0}, {0, 8}, {0, 1})));
}

}  // namespace
}  // namespace tilewright::test
