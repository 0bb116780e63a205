// Integer arithmetic for host and device. <algorithm> would double a kernel's compile time.
#pragma once

#include <cstdint>

namespace tilewright {

template <class T>
constexpr T ceil_div(T value, T divisor) {
  return value / divisor + (value % divisor != 0 ? 1 : 0);
}

template <class T>
constexpr T round_up(T value, T multiple) {
  return ceil_div(value, multiple) * multiple;
}

template <class T>
constexpr T lesser(T left, T right) {
  return right < left ? right : left;
}

// Divides numbers below 2^31 by one multiplication; a GPU's division takes a hundred cycles.
class Divisor {
 public:
  constexpr Divisor() : Divisor(1) {}

  constexpr explicit Divisor(uint32_t value) : value_(value) {
    while ((uint64_t{1} << (shift_ - 31)) < value) ++shift_;
    multiplier_ = static_cast<uint32_t>(ceil_div<uint64_t>(uint64_t{1} << shift_, value));
  }

  [[nodiscard]] constexpr uint32_t value() const { return value_; }

  friend constexpr uint32_t operator/(uint32_t number, const Divisor& divisor) {
    return static_cast<uint32_t>(uint64_t{number} * divisor.multiplier_ >> divisor.shift_);
  }

  friend constexpr uint32_t operator%(uint32_t number, const Divisor& divisor) {
    return number - number / divisor * divisor.value_;
  }

 private:
  uint32_t value_;
  uint32_t multiplier_ = 0;
  uint32_t shift_ = 31;
};

// A place in a matrix, a tile or a cluster.
struct Position {
  int m;
  int n;

  constexpr Position operator+(Position other) const { return {m + other.m, n + other.n}; }
};

}  // namespace tilewright
