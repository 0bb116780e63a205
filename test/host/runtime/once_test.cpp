#include "runtime/support/once.hpp"

#include <gtest/gtest.h>

#include <chrono>
#include <future>
#include <stdexcept>

namespace tilewright {
namespace {

TEST(OncePer, KeepsTheFirstValueThatIsMade) {
  OncePer<int, int> once;
  EXPECT_THROW(once.get(1, []() -> int { throw std::runtime_error("no"); }), std::runtime_error);
  EXPECT_EQ(once.get(1, [] { return 10; }), 10);
  EXPECT_EQ(once.get(1, [] { return 11; }), 10);
}

TEST(OncePer, OneKeyDoesNotWaitForAnother) {
  OncePer<int, bool> once;
  std::future<bool> other;
  EXPECT_TRUE(once.get(1, [&] {
    other = std::async(std::launch::async, [&] { return once.get(2, [] { return true; }); });
    return other.wait_for(std::chrono::seconds(10)) == std::future_status::ready;
  }));
}

}  // namespace
}  // namespace tilewright
