// A warp's sums leave through a patch of shared memory, a few columns at a time. Whatever order an
// instruction left them in, neighbouring lanes then hold neighbouring rows.
#pragma once

#include "kernels/warp/traits.cuh"

namespace tilewright::warp {

// It holds the same columns of each product, one product after the other.
template <class T>
class Patch {
 public:
  using Sum = typename T::Sum;

  static constexpr Position kExtent{T::kGeometry.sums.a.extent, T::kGeometry.sums.b.extent};
  static constexpr int kColumns = T::kGeometry.sums.period();
  static constexpr int kVector = kVectorBytes / sizeof(Sum);

  // The warp's part of a matrix, from the patch's first column on.
  template <class Value>
  struct Columns {
    Value* first;
    int64_t ld;

    [[nodiscard]] __device__ bool is_aligned() const {
      return (reinterpret_cast<uintptr_t>(first) / sizeof(Value) | ld) % kVector == 0;
    }

    __device__ void advance() { first += kColumns * ld; }
  };

  // A lane's runs of rows.
  template <int kWidth>
  class Runs {
   public:
    static constexpr Deal deal() {
      constexpr SumMap kMap = T::kGeometry.sums;
      return kMap.runs(8 * sizeof(Sum), kWidth);
    }

    __device__ Runs(uint32_t patch, Position room, unsigned lane)
        : patch_(patch), room_(room), mine_(deal().first(lane)) {}

    [[nodiscard]] __device__ Place place(int index) const { return mine_ + deal().offset(index); }

    [[nodiscard]] __device__ bool starts_inside(int index) const {
      const Place offset = deal().offset(index);
      return offset.side < room_.m - mine_.side && offset.k < room_.n - mine_.k;
    }

    [[nodiscard]] __device__ Run<Sum, kWidth> sums(int index, int product = 0) const {
      const auto [row, column] = place(index);
      const int offset = (product * kColumns + column) * kPitch + row;
      return *in_shared<Run<Sum, kWidth>>(patch_ + offset * sizeof(Sum));
    }

    template <class Value>
    [[nodiscard]] __device__ Run<Value, kWidth>* in(const Columns<Value>& matrix, int index) const {
      const Place offset = deal().offset(index);
      Value* mine = matrix.first + (mine_.k * matrix.ld + mine_.side);
      return reinterpret_cast<Run<Value, kWidth>*>(mine + offset.k * matrix.ld + offset.side);
    }

   private:
    uint32_t patch_;
    Position room_;
    Place mine_;
  };

  // With the columns from `column` on. Registers have no index at run time, so each group of
  // columns has its own stores.
  template <int kFirstGroup = 0, int kEndGroup = kExtent.n / kColumns>
  static __device__ void fill(uint32_t patch, const typename T::Sums& sums, int column,
                              unsigned lane) {
    constexpr int kMiddle = (kFirstGroup + kEndGroup) / 2;
    if constexpr (kMiddle == kFirstGroup) {
      constexpr SumMap kMap = T::kGeometry.sums;
      constexpr int kEach = kColumns * kExtent.m / kLanes;
      const Position first = kMap.first(lane);
      Sum* mine = in_shared<Sum>(patch) + first.n * kPitch + first.m;
#pragma unroll
      for (int product = 0; product < T::kProducts; ++product) {
#pragma unroll
        for (int i = 0; i < kEach; ++i) {
          mine[(product * kColumns + kMap.offset(i).n) * kPitch + kMap.offset(i).m] =
              T::sum_at(sums, product, kFirstGroup * kEach + i);
        }
      }
      // Or the compiler would merge the groups' stores, and put the sums in local memory.
      asm volatile("" ::"n"(kFirstGroup) : "memory");
    } else if (column < kMiddle * kColumns) {
      fill<kFirstGroup, kMiddle>(patch, sums, column, lane);
    } else {
      fill<kMiddle, kEndGroup>(patch, sums, column, lane);
    }
  }

 private:
  static constexpr int kPitch = kExtent.m + kVector;  // Padded, to spread the lanes over the banks.
  static_assert(T::kProducts * kColumns * kPitch * sizeof(Sum) <= T::kPolicy.staging_bytes);
};

}  // namespace tilewright::warp
