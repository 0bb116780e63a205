// How a block's threads share the vectors of a box: the same part of some matrices of a batch. Its
// shape is known only at run time.
#pragma once

#include "kernels/arguments.hpp"
#include "kernels/arithmetic.hpp"

namespace tilewright::skinny {

// A box's size, or a place in it.
struct BoxCoord {
  int along;  // A line, which is a contiguous row or column.
  int line;
  int product;
};

// Lines that lie end to end, in global and in shared memory, count as one. So may products. A batch
// of 3 x 3 matrices is then moved in whole vectors, as one stream.
struct Joins {
  bool lines;
  bool products;

  [[nodiscard]] constexpr BoxCoord apply(BoxCoord size) const {
    if (lines) size = {size.along * size.line, 1, size.product};
    if (products) size = {size.along * size.product, 1, 1};
    return size;
  }
};

// What is left of a thread's vectors.
struct Remaining {
  int to_go;    // Along the side on which it steps. It is done when this is not positive.
  int in_line;  // From its place to the end of the line.
};

// The threads form a grid that spans two of the box's sides, and steps along the third. So all of a
// thread's vectors are equally far apart. Lengths are in bytes for operands, and elements for D.
struct Box {
  Divisor threads_along;
  Divisor threads_across;
  int threads_deep;
  BoxCoord step;  // Two of these are 0.
  Joins joins;

  // In shared memory: from one line, one product, and one of a thread's vectors to the next.
  int pitch;
  int batch_pitch;
  int step_pitch;

  // A thread that the grid leaves over lies beyond every box.
  [[nodiscard]] constexpr BoxCoord place_of(uint32_t thread, int vector) const {
    const uint32_t line = thread / threads_along;
    const auto product = static_cast<int>(line / threads_across);
    return {static_cast<int>(thread % threads_along) * vector,
            static_cast<int>(line % threads_across), product < threads_deep ? product : kBeyond};
  }

  [[nodiscard]] constexpr int offset_of(BoxCoord place) const {
    return place.along + place.line * pitch + place.product * batch_pitch;
  }

  // `size` is joined. A line may begin up to `lead` into its first vector.
  [[nodiscard]] constexpr Remaining remaining(BoxCoord size, BoxCoord place, int lead) const {
    const BoxCoord left{size.along - place.along, size.line - place.line,
                        size.product - place.product};
    const bool is_inside = left.along + lead > 0 && left.line > 0 && left.product > 0;
    const int to_go =
        step.along != 0 ? left.along + lead : (step.line != 0 ? left.line : left.product);
    return {is_inside ? to_go : 0, left.along};
  }

  [[nodiscard]] constexpr Remaining after_step(Remaining before) const {
    return {before.to_go - (step.along + step.line + step.product), before.in_line - step.along};
  }

  static constexpr int kBeyond = 1 << 12;
};

// A, B or D, as the threads of a box walk over it. Distances are in bytes.
struct Walk {
  View bytes;
  int64_t vector_step;  // From one of a thread's vectors to the next.
  int64_t tile_step;    // From one of a block's tiles to the next.

  // Without the displacement of an array of pointers.
  [[nodiscard]] constexpr uintptr_t address(int64_t along, int line, int product) const {
    return __builtin_bit_cast(uintptr_t, bytes.data) + along + line * bytes.ld +
           product * bytes.batch_stride;
  }
};

}  // namespace tilewright::skinny
