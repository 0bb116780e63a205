// The parts of a kernel's arguments that all families share.
#pragma once

#include <cstdint>

#include "kernels/complex.hpp"

namespace tilewright {

// Equally spaced matrices in global memory, each made of contiguous lines. Distances are in
// elements, or in bytes where elements are smaller than that.
struct Strided {
  void* data;
  int64_t ld;
  int64_t batch_stride;

  template <class T>
  [[nodiscard]] constexpr T* at(int64_t along_line, int64_t line, int64_t batch) const {
    return static_cast<T*>(data) + (batch * batch_stride + line * ld + along_line);
  }
};

// A caller's matrices, which may also be given as an array of pointers. The previous kernel may
// write that array, so await it before calling anything here.
struct View {
  void* data;  // With `addresses`, only the distance from each to the first element.
  int64_t ld;
  int64_t batch_stride;  // 0 with `addresses`.
  // Integers, because a pointer that was loaded might be to any kind of memory, and every access
  // through the view would then be a generic one.
  const uintptr_t* addresses = nullptr;

  [[nodiscard]] constexpr uintptr_t displacement(int64_t batch) const {
    return addresses ? addresses[batch] : 0;
  }

  template <class T>
  [[nodiscard]] constexpr T* at(int64_t along_line, int64_t line, int64_t batch) const {
    const Strided moved{static_cast<char*>(data) + displacement(batch), ld, batch_stride};
    return moved.at<T>(along_line, line, batch);
  }
};

constexpr int kVectorBytes = 16;
constexpr int kWordBytes = 4;       // The least that cp.async copies.
constexpr int kBankRowBytes = 128;  // Of shared memory: a word in each bank.

// An operand that threads read, whatever its alignment.
struct Source {
  View bytes;       // Its distances are in bytes.
  const void* end;  // Of its last line.

  // The source of one batch. It has no `addresses`, so `bytes.data` and `end` bound its memory.
  [[nodiscard]] constexpr Source of_batch(int64_t batch) const {
    const uintptr_t displacement = bytes.displacement(batch);
    return {{static_cast<char*>(bytes.data) + displacement, bytes.ld, bytes.batch_stride},
            static_cast<const char*>(end) + displacement};
  }
};

// Held in the type of the epilogue's arithmetic, so that a kernel reads it straight from constant
// memory.
union Scalar {
  Complex<double> wide;
  Complex<float> narrow;
  int32_t whole;

  constexpr explicit operator double() const { return wide.real; }
  constexpr explicit operator float() const { return narrow.real; }
  constexpr explicit operator int32_t() const { return whole; }
  constexpr explicit operator Complex<double>() const { return wide; }
  constexpr explicit operator Complex<float>() const { return narrow; }
};

// All that a plain product's epilogue needs. C and D are column-major.
struct Output {
  View c;
  View d;
  Scalar alpha;  // This and beta are 1 where the real value is on the device.
  Scalar beta;
  int m;
  int n;
  const void* alpha_on_device;
  const void* beta_on_device;
};

// The scales of an operand's tokens or blocks of features, for each block of k.
struct BlockScales {
  static constexpr int kSide = 128;

  const float* data;
  int64_t ld;
  int64_t k_stride;
  int64_t batch_stride;

  [[nodiscard]] constexpr int64_t index(int64_t line, int64_t block, int64_t batch) const {
    return batch * batch_stride + line * ld + block * k_stride;
  }

  constexpr bool operator==(const BlockScales&) const = default;
};

// A team is the threads that reduce their accumulators together: on Hopper, a consumer warpgroup.
constexpr int kMostTeams = 4;

// Scratch memory for a split-K reduction, in the accumulators' type.
struct Partials {
  // Parallel split-K: a column-major matrix for each slice of each batch, with a gate's
  // accumulators `ld / 2` rows below the others. Serial split-K and stream-K: a slot of a cluster's
  // tile for each slice, in the order of its threads' registers; the strides are unused.
  Strided sums;
  // Serial split-K and stream-K: kMostTeams counters for each block of each split tile, from 0.
  uint32_t* arrivals;
};

}  // namespace tilewright
