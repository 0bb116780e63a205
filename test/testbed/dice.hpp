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

  // Faults gather at the edges of tiles, so a third of the sizes end on one.
  int64_t size(int64_t tile, int64_t most_tiles) {
    return one_in(3) ? tile * up_to(most_tiles) : up_to(tile * most_tiles);
  }

  Storage storage(bool may_share) {
    return {.pitch = one_of({Pitch::kAligned, Pitch::kAligned, Pitch::kPacked, Pitch::kOdd}),
            .offset = one_in(6) ? up_to(8) : 0,
            .gap = one_in(6) ? up_to(8) : 0,
            .shared = may_share && one_in(4)};
  }

 private:
  std::seed_seq seeds_;
  std::mt19937_64 engine_;
};

}  // namespace tilewright::test
