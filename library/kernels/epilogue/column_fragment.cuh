// The fragment of the warp-level kernel and of the reduce helper: the same rows of one or more
// columns of D. It loads its inputs when they are needed. standard.cuh defines a fragment.
#pragma once

#include "kernels/arithmetic.hpp"
#include "kernels/epilogue/inputs.cuh"

namespace tilewright::epilogue {

// Where a fragment starts in D.
struct Place {
  int64_t row;
  int64_t column;
  int64_t batch;
};

// Its elements are counted down each column in turn. The columns lie `kApart` from one another.
template <class Epilogue, class Combination, int kRows, int kColumns = 1, int kApart = 1>
class ColumnFragment {
 public:
  static constexpr int kSize = kRows * kColumns;
  static constexpr int kResultBits = Combination::Result::kBits;
  static constexpr int kVectorSize = kSize;
  static constexpr int kSubtileSize = kSize;
  using Storage = typename Combination::Storage;
  using Accumulator = typename Combination::Accumulator;

  // The first `rows` of the first `columns` lie in D, and there is at least one of each. `c` has a
  // value for each element, and is read only for those in D, and only if beta calls for it.
  __device__ ColumnFragment(const Arguments& epilogue_args, const Combination& combination,
                            Place first, int rows, const Storage* c, int columns = kColumns)
      : epilogue_args_(epilogue_args),
        combination_(combination),
        first_(first),
        rows_(rows),
        columns_(columns),
        c_(c) {}

  // `accumulator_of(product, i)` gives the accumulators, and `store(i, result)` takes the results
  // that lie in D.
  template <class GetAccumulator, class Store>
  __device__ void finish(Epilogue& epilogue, GetAccumulator accumulator_of, Store store) {
    float products[Epilogue::kProducts][kSize];
#pragma unroll
    for (int product = 0; product < Epilogue::kProducts; ++product) {
#pragma unroll
      for (int i = 0; i < kSize; ++i) {
        products[product][i] =
            combination_(multiplies() ? accumulator_of(product, i) : Accumulator{});
      }
    }
    epilogue.apply(*this, products);
#pragma unroll
    for (int i = 0; i < kSize; ++i) {
      if (inside(i)) store(i, Combination::Result::narrow(products[0][i]));
    }
  }

  static constexpr bool uses(int /*first*/) { return true; }

  [[nodiscard]] __device__ bool inside(int i) const {
    return i % kRows < rows_ && i / kRows < columns_;
  }

  [[nodiscard]] __device__ bool inside(int /*first*/, int i) const { return inside(i); }

  [[nodiscard]] __device__ bool multiplies() const { return combination_.multiplies(); }

  __device__ void add_c(float (&x)[kSize]) const {
    if (!combination_.reads_c()) return;
#pragma unroll
    for (int i = 0; i < kSize; ++i) {
      if (inside(i)) x[i] = combination_.plus_c(x[i], Combination::Result::widen(c_[i]));
    }
  }

  template <int kSlot, class Op>
  __device__ void combine(float (&x)[kSize], Op op, int /*first*/ = 0) const {
    constexpr Form kForm = Epilogue::form_of(kSlot);
    const Input& input = epilogue_args_.inputs[kSlot];
    if constexpr (kForm == Form::kScalar) {
      combine_with<1, 1>(input, load_scalar(input, first_.batch), x, op);
    } else if constexpr (kForm == Form::kMatrix) {
      combine_with<kRows, kColumns>(input, load<kRows, kColumns>(input), x, op);
    } else if (kForm == Form::kAlongM || (kForm == Form::kVector && input.step_n == 0)) {
      combine_with<kRows, 1>(input, load<kRows, 1>(input), x, op);
    } else {
      combine_with<1, kColumns>(input, load<1, kColumns>(input), x, op);
    }
  }

 private:
  // Loads kHigh rows of kWide columns. Elements beyond D repeat the fragment's last row or column.
  template <int kHigh, int kWide>
  __device__ Loaded<kHigh * kWide> load(const Input& input) const {
    const int64_t first = input.index(first_.row, first_.column, first_.batch);
    Loaded<kHigh * kWide> loaded;
    loaded.load(input, first, [&](int i) {
      const int row = kHigh == 1 ? 0 : lesser(i % kHigh, rows_ - 1);
      const int column = kWide == 1 ? 0 : lesser(i / kHigh, columns_ - 1);
      return input.index(row, column * kApart, 0);
    });
    return loaded;
  }

  template <int kHigh, int kWide, class Op>
  static __device__ void combine_with(const Input& input, const Loaded<kHigh * kWide>& loaded,
                                      float (&x)[kSize], Op op) {
    float values[kHigh * kWide];
    loaded.widen(input, values);
#pragma unroll
    for (int i = 0; i < kSize; ++i) x[i] = op(x[i], values[i / kRows % kWide * kHigh + i % kHigh]);
  }

  const Arguments& epilogue_args_;
  const Combination& combination_;
  Place first_;
  int rows_;
  int columns_;
  const Storage* c_;
};

}  // namespace tilewright::epilogue
