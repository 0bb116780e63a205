// How a k-tile of A or B lies in shared memory, and which thread loads which of its vectors.
#pragma once

#include "kernels/arguments.hpp"
#include "kernels/arithmetic.hpp"

namespace tilewright::warp {

constexpr int kLanes = 32;

// In a tile of A or B, whose side is m or n.
struct Place {
  int side;
  int k;

  constexpr Place operator+(Place other) const { return {side + other.side, k + other.k}; }
};

// Tensor cores read a stage that has the same lines as global memory. Simt threads read vectors
// along m or n, so their stage has a line for each group of k that one instruction takes.
struct Operand {
  Place extent;
  int bits;
  bool k_major;   // In global memory.
  int group;      // 0 for tensor cores.
  int held_bits;  // More than `bits` where elements are widened on their way in.
  int pitch;
  int swizzle;

  // These three are in terms of global memory's lines.
  [[nodiscard]] constexpr int along(Place place) const { return k_major ? place.k : place.side; }
  [[nodiscard]] constexpr int line(Place place) const { return k_major ? place.side : place.k; }
  [[nodiscard]] constexpr Place place(int along, int line) const {
    return k_major ? Place{line, along} : Place{along, line};
  }

  [[nodiscard]] constexpr int bytes(unsigned elements) const {
    return static_cast<int>(bits < 8 ? elements / (8 / bits) : elements * (bits / 8));
  }

  // Such elements can be copied one by one at nearly full speed, so their kernels need no repack.
  [[nodiscard]] constexpr bool is_wide() const { return bits >= 32; }

  [[nodiscard]] constexpr bool is_transposed() const { return group != 0 && k_major; }

  // The most neighbours in global memory that one access to the stage can take.
  [[nodiscard]] constexpr int neighbours() const {
    if (is_transposed()) return group;
    return group > 1 ? 1 : 8 * kVectorBytes / held_bits;
  }

  // In bytes, from the stage's start.
  [[nodiscard]] constexpr int offset(Place place) const {
    if (group == 0) return line(place) * pitch + (bytes(along(place)) ^ twist(line(place)));
    const unsigned k = place.k;
    return static_cast<int>(k / group * pitch + (place.side * group + k % group) * (held_bits / 8));
  }

  // The address of place + by, from that of place. Within a swizzle's reach the two must share no
  // bit, and the stage must start a row of banks. With a constant `by`, this is nearly free.
  [[nodiscard]] constexpr uint32_t moved(uint32_t from, Place by) const {
    const int twisted = swizzle == 0 ? 0 : offset(by) & (span() - swizzle);
    return (from ^ twisted) + (offset(by) - twisted);
  }

 private:
  [[nodiscard]] constexpr int span() const { return lesser(pitch, kBankRowBytes); }

  [[nodiscard]] constexpr int twist(unsigned line) const {
    return swizzle == 0 ? 0 : static_cast<int>(line / (kBankRowBytes / span()) * swizzle % span());
  }
};

// A k-tile, cut into vectors and divided among a block's threads.
struct ThreadMap {
  Operand operand;
  int threads;
  int vector;  // Its length in elements.

  // With the longest vectors that divide a line, up to 16 bytes.
  static constexpr ThreadMap of(const Operand& operand, int threads) {
    const int length = operand.along(operand.extent);
    return {operand, threads, lesser(length & -length, 8 * kVectorBytes / operand.bits)};
  }

  // For lines that are not whole, aligned vectors. Narrow elements handle those in their loaders.
  [[nodiscard]] constexpr ThreadMap unvectorised() const {
    return {operand, threads, operand.is_wide() ? 1 : vector};
  }

  [[nodiscard]] constexpr int vector_bytes() const { return operand.bytes(vector); }

  // From one of a thread's lines to its next.
  [[nodiscard]] constexpr int across() const { return threads / along(); }

  // These three count a thread's vectors and lines.
  [[nodiscard]] constexpr int per_line() const { return in_line() / along(); }
  [[nodiscard]] constexpr int line_count() const { return ceil_div(lines(), across()); }
  [[nodiscard]] constexpr int count() const { return per_line() * line_count(); }

  [[nodiscard]] constexpr Place first(unsigned thread) const {
    return operand.place(static_cast<int>(thread % along()) * vector,
                         static_cast<int>(thread / along()));
  }

  // From a thread's first vector to another of its vectors.
  [[nodiscard]] constexpr Place offset(unsigned index) const {
    return operand.place(static_cast<int>(index % per_line()) * along() * vector,
                         static_cast<int>(index / per_line()) * across());
  }

  // Groups a thread's vectors into stacks of `height`, which lie at the same place in successive
  // lines of that thread.
  [[nodiscard]] constexpr int index_in_stack(int height, unsigned stack, int level) const {
    return static_cast<int>((stack / per_line() * height + level) * per_line() +
                            stack % per_line());
  }

  // Only the last lines can be too few for every thread to have a vector.
  [[nodiscard]] constexpr bool exists(unsigned thread, int index) const {
    const int left = lines() - operand.line(offset(index));
    return left >= across() || operand.line(first(thread)) < left;
  }

 private:
  [[nodiscard]] constexpr int lines() const { return operand.line(operand.extent); }
  [[nodiscard]] constexpr int in_line() const { return operand.along(operand.extent) / vector; }

  // The threads that share a line. Few are best, because a thread's vectors of one line share an
  // address register. They cover a row of banks, or a sector if each element goes to another line
  // of the stage.
  [[nodiscard]] constexpr int along() const {
    const int covering = (operand.is_transposed() ? 32 : kBankRowBytes) / vector_bytes();
    const int wanted = covering * lines() < threads ? ceil_div(threads, lines()) : covering;
    const int both = in_line() | threads;
    return lesser(both & -both, 1 << (31 - __builtin_clz(2 * wanted - 1)));
  }
};

}  // namespace tilewright::warp
