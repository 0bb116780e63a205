// A block's tile of the device reference's product.
//
// A complex product is a real one with twice the rows and twice the depth: an element x + iy of A
// is the block [x -y; y x], and one of B is the column [x; y]. The upper half of a tile's rows
// then holds real parts, and the lower half imaginary ones.
#pragma once

#include <type_traits>

#include "util/cuda/grid.cuh"
#include "util/matrix/elements.hpp"
#include "util/reference/epilogue.hpp"
#include "util/reference/sum.cuh"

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
  BlockScales blocks;
};

using Panel = double[kDepth][kTile + 1];

// Carries a factor's panels to shared memory in turn. Each is fetched while the last is multiplied.
class PanelLoader {
 public:
  __device__ PanelLoader(const Factor& factor, int64_t first_row, int64_t batch)
      : factor_(factor), type_(part_of(factor.matrix.layout.type)), bits_(bits_of(type_)) {
    const Layout& layout = factor.matrix.layout;
    const int parts = is_complex(layout.type) ? 2 : 1;
    const auto* start = static_cast<const char*>(start_of(factor.matrix, batch));
    step_bytes_ = layout.offset(0, kDepth) * bits_ / 8;
#pragma unroll
    for (int pass = 0; pass < kPasses; ++pass) {
      const Slot slot = slot_of(pass);
      const bool lower = factor.is_a && slot.row >= tile_rows(layout.type);
      const bool imaginary = (slot.column % parts != 0) != lower;
      const bool subtracted = factor.is_a && !lower;
      const int64_t row = first_row + slot.row - (lower ? kTile / 2 : 0);
      const int64_t index = layout.offset(row, slot.column / parts) * parts + (imaginary ? 1 : 0);
      addresses_[pass] = start + index * bits_ / 8;
      if (row < layout.rows) present_ |= 1U << pass;
      if (imaginary && subtracted != factor.matrix.conjugated) negated_ |= 1U << pass;
      places_in_bytes_ |= static_cast<unsigned>(index & 7) << 3 * pass;
    }
  }

  // `rest` counts the columns from the next panel's first to the end of k.
  __device__ void fetch(int64_t rest) {
#pragma unroll
    for (int pass = 0; pass < kPasses; ++pass) {
      if (slot_of(pass).column >= rest) present_ &= ~(1U << pass);
    }
    if (bits_ <= 8) {
      load<uint8_t>(low_, 0);
    } else if (bits_ == 16) {
      load<uint16_t>(low_, 0);
    } else {
      load<uint32_t>(low_, 0);
      if (bits_ == 64) load<uint32_t>(high_, 1);
    }
#pragma unroll
    for (const char*& address : addresses_) address += step_bytes_;
  }

  __device__ void deliver(Panel& panel) const {
#pragma unroll
    for (int pass = 0; pass < kPasses; ++pass) {
      const Slot slot = slot_of(pass);
      double value =
          decode(type_, Bits{high_[pass]} << 32 | low_[pass], places_in_bytes_ >> 3 * pass);
      if (type_ == TW_TF32) value = round_to_tf32(value);
      if (factor_.as_signs) value = 1 - 2 * value;
      if (has(negated_, pass)) value = -value;
      panel[slot.column][slot.row] = has(present_, pass) ? value : 0;
    }
  }

 private:
  static constexpr int kPasses = kTile * kDepth / kThreads;

  struct Slot {
    int row, column;
  };

  static __device__ bool has(unsigned passes, int pass) { return (passes >> pass & 1) != 0; }

  template <class Word>
  __device__ void load(uint32_t (&words)[kPasses], int index) const {
#pragma unroll
    for (int pass = 0; pass < kPasses; ++pass) {
      if (has(present_, pass)) words[pass] = reinterpret_cast<const Word*>(addresses_[pass])[index];
    }
  }

  // Neighbouring threads read neighbours.
  [[nodiscard]] __device__ Slot slot_of(int pass) const {
    const int item = pass * kThreads + static_cast<int>(threadIdx.x);
    const bool along_k = factor_.matrix.layout.order == TW_ROW_MAJOR;
    return along_k ? Slot{item / kDepth, item % kDepth} : Slot{item % kTile, item / kTile};
  }

  const Factor& factor_;
  tw_type type_;
  int bits_;
  int64_t step_bytes_;
  const char* addresses_[kPasses];
  // Widening a word as it is fetched would wait for it.
  uint32_t low_[kPasses] = {};
  uint32_t high_[kPasses] = {};
  unsigned present_ = 0;          // A bit for each pass.
  unsigned negated_ = 0;          // Likewise.
  unsigned places_in_bytes_ = 0;  // Three bits for each pass. Whole panels do not change them.
};

// `first` is the panel's first element, of a factor that has `rows`.
__device__ __noinline__ inline void scale_panel(Panel& panel, BlockScales blocks, Place first,
                                                int64_t rows) {
  static_assert(BlockScales::kDepth % kDepth == 0 && kThreads % kTile == 0);
  const unsigned row = threadIdx.x % kTile;
  first.row += row;
  if (first.row >= rows) return;
  const double scale = value_of(blocks.values, blocks.block_of(first));
  for (unsigned i = threadIdx.x / kTile; i < kDepth; i += kThreads / kTile) panel[i][row] *= scale;
}

struct Product {
  PairSum sum;
  double magnitude;  // The sum of the terms' magnitudes.
};

// The other sums are for f64, which has neither epilogues nor block scales.
template <class Sum>
constexpr bool kTakesEpilogues = std::is_same_v<Sum, PlainSum>;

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
    PanelLoader of_a(left, tile.row, tile.batch);
    PanelLoader of_b(right, tile.column, tile.batch);
    of_a.fetch(depth);
    of_b.fetch(depth);
    for (int64_t rest = depth; rest > 0; rest -= kDepth) {
      of_a.deliver(a);
      of_b.deliver(b);
      __syncthreads();
      if (kTakesEpilogues<Sum> && left.blocks.values.exist()) {
        scale_panel(a, left.blocks, {tile.row, depth - rest, tile.batch}, layout.rows);
        scale_panel(b, right.blocks, {tile.column, depth - rest, tile.batch},
                    right.matrix.layout.rows);
        __syncthreads();
      }
      of_a.fetch(rest - kDepth);
      of_b.fetch(rest - kDepth);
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
