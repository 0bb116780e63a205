// The helper kernel that copies operands into the aligned lines that a kernel can read.
#pragma once

#include "kernels/arguments.hpp"
#include "kernels/arithmetic.hpp"

namespace tilewright::helpers {

constexpr int kRepackThreads = 256;
constexpr int kRepackVectors = 2;  // In flight in each thread, unless the job transposes.

// What a block transposes in one go: a square of elements, whose lines fill whole cache lines.
// It is written to shared memory in vectors, and read across the lines in words.
struct Square {
  int element_bytes;  // 1 or 4.

  static constexpr int kVectors = 1024;
  static constexpr int kBankVectors = 8;  // Side by side, they cover all banks.

  [[nodiscard]] constexpr int side() const { return element_bytes == 1 ? 128 : 64; }
  [[nodiscard]] constexpr int in_vector() const { return kVectorBytes / element_bytes; }
  [[nodiscard]] constexpr int vectors_in_line() const { return side() / in_vector(); }

  // Lines that go to different vectors of the copy have their vectors in different banks.
  [[nodiscard]] constexpr uint32_t place_of(uint32_t line, uint32_t vector) const {
    return line * vectors_in_line() + (vector ^ (line / in_vector() % kBankVectors));
  }

  // One word of each of the lines that make one vector of the copy.
  struct Strip {
    uint32_t vector;
    uint32_t word;
  };

  [[nodiscard]] constexpr int strips() const { return 4 * vectors_in_line() * vectors_in_line(); }

  // Neighbouring threads write a whole cache line of the copy.
  [[nodiscard]] constexpr Strip strip(uint32_t index) const {
    const uint32_t words = 4 * vectors_in_line();
    return {index / (kBankVectors * words) * kBankVectors + index % kBankVectors,
            index / kBankVectors % words};
  }

  [[nodiscard]] constexpr uint32_t word_at(Strip strip, uint32_t line) const {
    return 4 * place_of(strip.vector * in_vector() + line, strip.word / 4) + strip.word % 4;
  }
};

struct RepackJob {
  Source from;
  void* to;  // Lines and batches lie end to end. Padding becomes zero.
  int64_t line_bits;
  int64_t lines;  // Of one batch.
  // This and `vectors` count the copy's, before `splits_f32` doubles them.
  int64_t vectors_in_line;
  int64_t vectors;
  int64_t tiles;    // A block takes one at a time. 0 if there is nothing to copy.
  Square square;    // Its element_bytes is 0 unless the job transposes.
  bool splits_f32;  // Into tf32 parts.

  // A job on demand copies only the unaligned ones of its `batches` matrices, and writes to
  // `pointers` where each can now be read. `vectors` and `tiles` then count those of one matrix.
  uintptr_t* pointers = nullptr;
  int64_t batches = 0;

  [[nodiscard]] constexpr int64_t line_bytes() const { return (line_bits + 7) >> 3; }

  [[nodiscard]] constexpr bool only_aligns() const {
    return square.element_bytes == 0 && !splits_f32 && line_bits % 8 == 0;
  }
};

// One launch does both jobs, which are either both on demand or both not.
struct RepackParams {
  RepackJob a;
  RepackJob b;
};

// The one that only aligns needs no shared memory and fewer registers.
const void* repack_kernel(bool only_aligns);

const void* repack_on_demand_kernel();

}  // namespace tilewright::helpers
