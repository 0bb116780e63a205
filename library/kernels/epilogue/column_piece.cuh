// A piece of D whose elements follow one another down a column, and whose inputs are read as they
// are needed. standard.cuh says what a piece is.
#pragma once

#include "kernels/arithmetic.hpp"
#include "kernels/epilogue/inputs.cuh"

namespace tilewright::epilogue {

// Where a piece starts in D.
struct Place {
  int64_t row;
  int64_t column;
  int64_t batch;
};

template <class Epilogue, class Combination, int kRows>
class ColumnPiece {
 public:
  static constexpr int kSize = kRows;
  using Storage = typename Combination::Storage;
  using Sum = typename Combination::Sum;

  // The first `rows` lie in D, and there is at least one. Of `c`, only those are read, if any.
  __device__ ColumnPiece(const Extras& extras, const Combination& combination, Place first,
                         int rows, const Storage* c)
      : extras_(extras), combination_(combination), first_(first), rows_(rows), c_(c) {}

  // `sum_of(product, i)` gives the sums, and `store(i, result)` takes those that lie in D.
  template <class SumOf, class Store>
  __device__ void finish(Epilogue& epilogue, SumOf sum_of, Store store) {
    float products[Epilogue::kProducts][kSize];
#pragma unroll
    for (int product = 0; product < Epilogue::kProducts; ++product) {
#pragma unroll
      for (int i = 0; i < kSize; ++i) {
        products[product][i] = combination_(multiplies() ? sum_of(product, i) : Sum{});
      }
    }
    epilogue.apply(*this, products);
#pragma unroll
    for (int i = 0; i < kSize; ++i) {
      if (inside(i)) store(i, Combination::Result::narrow(products[0][i]));
    }
  }

  [[nodiscard]] __device__ bool inside(int i) const { return i < rows_; }
  [[nodiscard]] __device__ bool multiplies() const { return combination_.multiplies(); }

  __device__ void add_c(float (&x)[kSize]) const {
    if (!combination_.reads_c()) return;
#pragma unroll
    for (int i = 0; i < kSize; ++i) {
      if (inside(i)) x[i] = combination_.plus_c(x[i], Combination::Result::widen(c_[i]));
    }
  }

  template <int kSlot, class Op>
  __device__ void combine(float (&x)[kSize], Op op) const {
    constexpr Form kForm = Epilogue::form_of(kSlot);
    constexpr int kCount = kForm == Form::kScalar || kForm == Form::kAlongN ? 1 : kSize;
    const Input& input = extras_.inputs[kSlot];
    Loaded<kCount> loaded;
    if constexpr (kForm == Form::kScalar) {
      loaded = load_scalar(input, first_.batch);
    } else {
      const int64_t first = input.index(first_.row, first_.column, first_.batch);
      loaded.load(input, [&](int i) { return first + lesser(i, rows_ - 1) * input.step_m; });
    }
    float values[kCount];
    loaded.widen(input, values);
#pragma unroll
    for (int i = 0; i < kSize; ++i) x[i] = op(x[i], values[i % kCount]);
  }

 private:
  const Extras& extras_;
  const Combination& combination_;
  Place first_;
  int rows_;
  const Storage* c_;
};

}  // namespace tilewright::epilogue
