// A warp's sums leave through a patch of shared memory, a few columns at a time. Whatever order an
// instruction left them in, neighbouring lanes then hold neighbouring rows.
#pragma once

#include "kernels/epilogue/linear_combination.cuh"
#include "kernels/partial_sums.cuh"
#include "kernels/warp/traits.cuh"

namespace tilewright::warp {

template <class T>
class Epilogue {
 public:
  // `corner` is that of the warp's part, in D.
  static __device__ void run(const Params& params, const Work& work, Position corner,
                             const typename T::Sums& sums, uint32_t patch) {
    const Output& output = params.output;
    const int batch = work.tile.batch;
    Columns<Sum> parts{partial_at<Sum>(params.partials, work, corner), params.partials.sums.ld};
    Columns<Storage> c{output.c.at<Storage>(corner.m, corner.n, batch), output.c.ld};
    Columns<Storage> d{output.d.at<Storage>(corner.m, corner.n, batch), output.d.ld};
    const unsigned lane = T::lane();
    const Combination combine(output);
    const Position room{min(output.m - corner.m, kExtent.m), output.n - corner.n};
    const bool in_vectors =
        room.m % kVector == 0 && d.is_aligned() && (!combine.reads_c() || c.is_aligned());
#pragma unroll 1
    for (int column = 0; column < kExtent.n; column += kColumns) {
      __syncwarp();  // Lanes read what others write, and then make way for the next columns.
      fill_patch<0, kExtent.n / kColumns>(patch, sums, column, lane);
      __syncwarp();
      const Position left{room.m, min(room.n - column, kColumns)};
      if (params.schedule.split() == TW_SPLIT_PARALLEL) {
        store_sums({patch, left, lane}, parts);
      } else if (kVector == 1 || in_vectors) {
        store_results<kVector>({patch, left, lane}, combine, c, d);
      } else {
        store_results<1>({patch, left, T::lane()}, combine, c, d);
      }
      parts.advance();
      c.advance();
      d.advance();
    }
  }

 private:
  using Combination = LinearCombination<T::kKernel.accumulator, T::kKernel.d_type>;
  using Storage = typename Combination::Storage;
  using Sum = typename T::Sum;

  static constexpr Position kExtent{T::kGeometry.sums.a.extent, T::kGeometry.sums.b.extent};
  static constexpr int kColumns = T::kGeometry.sums.period();
  static constexpr int kVector = kVectorBytes / sizeof(Sum);
  static constexpr int kPitch = kExtent.m + kVector;  // Padded, to spread the lanes over the banks.
  static_assert(kColumns * kPitch * sizeof(Sum) <= T::kPolicy.patch_bytes);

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

  // A lane's runs of rows. The patch is dealt out like a step of an operand, with columns for k.
  template <int kWidth>
  class Runs {
   public:
    static constexpr Deal deal() {
      constexpr int kBits = 8 * sizeof(Sum);
      return {{{kExtent.m, kColumns}, kBits, false, 0, kBits, 0, 0}, kLanes, kWidth};
    }

    __device__ Runs(uint32_t patch, Position room, unsigned lane)
        : patch_(patch), room_(room), mine_(deal().first(lane)) {}

    [[nodiscard]] __device__ bool starts_inside(int index) const {
      const Place offset = deal().offset(index);
      return offset.side < room_.m - mine_.side && offset.k < room_.n - mine_.k;
    }

    [[nodiscard]] __device__ Run<Sum, kWidth> sums(int index) const {
      const Place place = mine_ + deal().offset(index);
      return *in_shared<Run<Sum, kWidth>>(patch_ + (place.k * kPitch + place.side) * sizeof(Sum));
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

  // Registers have no index at run time, so each group of columns has its own stores.
  template <int kFirstGroup, int kEndGroup>
  static __device__ void fill_patch(uint32_t patch, const typename T::Sums& sums, int column,
                                    unsigned lane) {
    constexpr int kMiddle = (kFirstGroup + kEndGroup) / 2;
    if constexpr (kMiddle == kFirstGroup) {
      constexpr SumMap kMap = T::kGeometry.sums;
      constexpr int kEach = kColumns * kExtent.m / kLanes;
      const Position first = kMap.first(lane);
      Sum* mine = in_shared<Sum>(patch) + first.n * kPitch + first.m;
#pragma unroll
      for (int i = 0; i < kEach; ++i) {
        mine[kMap.offset(i).n * kPitch + kMap.offset(i).m] =
            T::sum_at(sums, kFirstGroup * kEach + i);
      }
      // Or the compiler would merge the groups' stores, and put the sums in local memory.
      asm volatile("" ::"n"(kFirstGroup) : "memory");
    } else if (column < kMiddle * kColumns) {
      fill_patch<kFirstGroup, kMiddle>(patch, sums, column, lane);
    } else {
      fill_patch<kMiddle, kEndGroup>(patch, sums, column, lane);
    }
  }

  // The columns of partial sums are padded to whole vectors.
  static __device__ void store_sums(const Runs<kVector>& runs, const Columns<Sum>& parts) {
#pragma unroll 1
    for (int i = 0; i < runs.deal().count(); ++i) {
      if (runs.starts_inside(i)) runs.sums(i).store(runs.in(parts, i));
    }
  }

  template <int kWidth>
  static __device__ void store_results(const Runs<kWidth>& runs, const Combination& combine,
                                       const Columns<Storage>& c, const Columns<Storage>& d) {
    constexpr int kCount = Runs<kWidth>::deal().count();
    constexpr int kInFlight = lesser(kCount, 4);
#pragma unroll 1
    for (int first = 0; first < kCount; first += kInFlight) {
      Run<Storage, kWidth> values[kInFlight] = {};
      Run<Sum, kWidth> sums[kInFlight] = {};
#pragma unroll
      for (int i = 0; i < kInFlight; ++i) {
        if (runs.starts_inside(first + i)) sums[i] = runs.sums(first + i);
      }
#pragma unroll
      for (int i = 0; i < kInFlight && combine.reads_c(); ++i) {
        if (runs.starts_inside(first + i)) values[i].load(runs.in(c, first + i));
      }
#pragma unroll
      for (int i = 0; i < kInFlight; ++i) {
#pragma unroll
        for (int j = 0; j < kWidth; ++j) {
          values[i].values[j] = combine.result(sums[i].values[j], values[i].values + j);
        }
        if (runs.starts_inside(first + i)) values[i].store(runs.in(d, first + i));
      }
    }
  }
};

}  // namespace tilewright::warp
