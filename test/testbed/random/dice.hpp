// Random choices that are the same on every machine.
#pragma once

#include <initializer_list>
#include <random>
#include <string>

#include "testbed/case.hpp"

namespace tilewright::test {

// The standard fixes the engine's output, but not that of its distributions.
class Dice {
 public:
  explicit Dice(const std::string& text) : seeds_(text.begin(), text.end()), engine_(seeds_) {}

  int64_t up_to(int64_t most) { return 1 + static_cast<int64_t>(engine_() % most); }

  bool one_in(int64_t count) { return up_to(count) == 1; }

  template <class T>
  T one_of(std::initializer_list<T> choices) {
    return choices.begin()[up_to(std::ssize(choices)) - 1];
  }

  // From 1 to 2^bits. Each power of two is as likely a bound as any other.
  int64_t of_bits(int bits) { return up_to(int64_t{1} << up_to(bits)); }

  Storage storage(bool may_share) {
    return {.pitch = one_of({Pitch::kAligned, Pitch::kAligned, Pitch::kPacked, Pitch::kOdd}),
            .offset = one_in(6) ? up_to(8) : 0,
            .gap = one_in(6) ? up_to(8) : 0,
            .shared = may_share && one_in(4),
            .padding = one_in(6) ? of_bits(8) : 0};
  }

 private:
  std::seed_seq seeds_;
  std::mt19937_64 engine_;
};

}  // namespace tilewright::test
