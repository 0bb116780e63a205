// A block's tile of the device reference's product.
//
// A complex product is a real one with twice the rows and twice the depth: an element x + iy of A
// is the block [x -y; y x], and one of B is the column [x; y]. The upper half of a tile's rows
// then holds real parts, and the lower half imaginary ones.
#pragma once

#include "elements.hpp"
#include "grid.cuh"
#include "places.hpp"
#include "sum.cuh"

namespace tilewright::util {

constexpr int kSide = 16;  // Threads along each side of a tile.
constexpr int kOwn = 4;    // A thread's sums along each side.
constexpr int kTile = kSide * kOwn;
constexpr int kDepth = 16;
static_assert(kSide * kSide == kThreads);

constexpr int tile_rows(tw_type input) { return is_complex(input) ? kTile / 2 : kTile; }

// Where in its tile this thread's sum number `own` lies.
__device__ inline int own_row(int own) {
  return static_cast<int>(threadIdx.x % kSide) + own % kOwn * kSide;
}

__device__ inline int own_column(int own) {
  return static_cast<int>(threadIdx.x / kSide) + own / kOwn * kSide;
}

// A, or B transposed: k runs along the columns of both.
struct Factor {
  MatrixView matrix;
  bool is_a;
  bool as_signs;  // Bits count as 1 and -1, whose product is the sign of their xor.
};

using Panel = double[kDepth][kTile + 1];

// Carries a factor's panels to shared memory. Each is fetched while the last is multiplied.
class Courier {
 public:
  __device__ Courier(const Factor& factor, int64_t first_row, int64_t batch)
      : factor_(factor),
        start_(start_of(factor.matrix, batch)),
        first_row_(first_row),
        type_(part_of(factor.matrix.layout.type)),
        doubling_(is_complex(factor.matrix.layout.type) ? 1 : 0) {}

  __device__ void fetch(int64_t depth) {
    const Layout& layout = factor_.matrix.layout;
    const int bits = bits_of(type_);
#pragma unroll
    for (int pass = 0; pass < kPasses; ++pass) {
      const Slot slot = slot_of(pass);
      const int64_t row = first_row_ + slot.row - (slot.lower ? kTile / 2 : 0);
      const int64_t column = (depth + slot.column) >> doubling_;
      inside_[pass] = row < layout.rows && column < layout.columns;
      const int64_t index = (layout.offset(row, column) << doubling_) + (slot.imaginary ? 1 : 0);
      place_in_byte_[pass] = static_cast<int>(index & 7);
      if (inside_[pass]) words_[pass] = load_word(bits, start_, index);
    }
  }

  __device__ void deliver(Panel& panel) const {
#pragma unroll
    for (int pass = 0; pass < kPasses; ++pass) {
      const Slot slot = slot_of(pass);
      double value = decode(type_, words_[pass], place_in_byte_[pass]);
      if (type_ == TW_TF32) value = round_to_tf32(value);
      if (factor_.as_signs) value = 1 - 2 * value;
      const bool subtracted = factor_.is_a && !slot.lower;
      if (slot.imaginary && subtracted != factor_.matrix.conjugated) value = -value;
      panel[slot.column][slot.row] = inside_[pass] ? value : 0;
    }
  }

 private:
  static constexpr int kPasses = kTile * kDepth / kThreads;

  struct Slot {
    int row, column;
    bool lower;      // In the half of A's panel that makes imaginary parts.
    bool imaginary;  // It holds an imaginary part.
  };

  // Neighbouring threads read neighbours.
  [[nodiscard]] __device__ Slot slot_of(int pass) const {
    const bool along_k = factor_.matrix.layout.order == TW_ROW_MAJOR;
    const int item = pass * kThreads + static_cast<int>(threadIdx.x);
    const int row = along_k ? item / kDepth : item % kTile;
    const int column = along_k ? item % kDepth : item / kTile;
    const bool lower = doubling_ != 0 && factor_.is_a && row >= kTile / 2;
    return {row, column, lower, ((column & doubling_) != 0) != lower};
  }

  const Factor& factor_;
  const void* start_;
  int64_t first_row_;
  tw_type type_;
  int doubling_;
  Bits words_[kPasses] = {};
  int place_in_byte_[kPasses] = {};
  bool inside_[kPasses] = {};
};

struct Product {
  PairSum sum;
  double magnitude;  // The sum of the terms' magnitudes.
};

// Writes this thread's kOwn * kOwn products.
template <class Sum>
__device__ void multiply(const Factor& left, const Factor& right, const Place& tile,
                         Product* products) {
  __shared__ Panel a, b;
  const Layout& layout = left.matrix.layout;
  const int64_t depth = is_complex(layout.type) ? 2 * layout.columns : layout.columns;
  Sum sums[kOwn * kOwn];
  double magnitudes[kOwn * kOwn] = {};
  if (depth != 0) {  // Or else even the arrays of pointers may be null.
    Courier of_a(left, tile.row, tile.batch);
    Courier of_b(right, tile.column, tile.batch);
    of_a.fetch(0);
    of_b.fetch(0);
    for (int64_t start = 0; start < depth; start += kDepth) {
      of_a.deliver(a);
      of_b.deliver(b);
      __syncthreads();
      of_a.fetch(start + kDepth);
      of_b.fetch(start + kDepth);
#pragma unroll 2
      for (int i = 0; i < kDepth; ++i) {
#pragma unroll
        for (int own = 0; own < kOwn * kOwn; ++own) {
          const double x = a[i][own_row(own)];
          const double y = b[i][own_column(own)];
          sums[own].add(x, y);
          magnitudes[own] = fma(fabs(x), fabs(y), magnitudes[own]);
        }
      }
#pragma unroll
      for (Sum& sum : sums) sum.end_run();
      __syncthreads();
    }
  }
#pragma unroll
  for (int own = 0; own < kOwn * kOwn; ++own) products[own] = {sums[own].total(), magnitudes[own]};
}

}  // namespace tilewright::util
