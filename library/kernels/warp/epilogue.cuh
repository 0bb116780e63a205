// A warp's sums leave through a patch of shared memory, a few columns at a time. Whatever order an
// instruction left them in, lanes then hold neighbouring vectors of a column.
#pragma once

#include "kernels/linear_combination.cuh"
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
    const Epilogue epilogue(output, work.tile.batch, corner, patch);
    const int columns = epilogue.room_.m > 0 ? min(epilogue.room_.n, kExtent.n) : 0;
#pragma unroll 1
    for (int column = 0; column < columns; column += kColumns) {
      __syncwarp();  // Lanes read what others write, and then make way for the next columns.
      epilogue.fill_patch(sums, column);
      __syncwarp();
#pragma unroll 1
      for (unsigned first = 0; first < kVectors; first += kInFlight * kLanes) {
        if (params.schedule.split() == TW_SPLIT_PARALLEL) {
          epilogue.store_sums(partial_at<Sum>(params.partials, work, corner),
                              params.partials.sums.ld, column, first);
        } else {
          epilogue.store_results(column, first);
        }
      }
    }
  }

 private:
  using Combination = LinearCombination<T::kKernel.accumulator, T::kKernel.d_type>;
  using Storage = typename Combination::Storage;
  using Sum = typename T::Sum;

  static constexpr Position kExtent{T::kGeometry.sums.a.extent, T::kGeometry.sums.b.extent};
  static constexpr int kColumns = T::kGeometry.sums.period();
  static constexpr int kWidth = kVectorBytes / sizeof(Sum);
  static constexpr int kPitch = kExtent.m + kWidth;  // Padded, to spread the lanes over the banks.
  static constexpr int kVectors = kColumns * kExtent.m / kWidth;
  static constexpr int kInFlight = lesser(4, ceil_div(kVectors, kLanes));
  static_assert(kColumns * kPitch * sizeof(Sum) <= T::kPolicy.patch_bytes);

  using SumVector = Run<Sum, kWidth>;
  using Vector = Run<Storage, kWidth>;

  // One of a lane's vectors.
  struct Spot {
    Position place;
    int rows;  // That D has from there on, if it has the column.
    const SumVector* sums;
  };

  __device__ Epilogue(const Output& output, int batch, Position corner, uint32_t patch)
      : output_(output),
        room_{output.m - corner.m, output.n - corner.n},
        c_(output.c.at<Storage>(corner.m, corner.n, batch)),
        d_(output.d.at<Storage>(corner.m, corner.n, batch)),
        patch_(in_shared<Sum>(patch)) {}

  static __device__ bool is_aligned(const Storage* first, int64_t ld) {
    return (reinterpret_cast<uintptr_t>(first) | ld * sizeof(Storage)) % sizeof(Vector) == 0;
  }

  __device__ void fill_patch(const typename T::Sums& sums, int column) const {
    constexpr SumMap kMap = T::kGeometry.sums;
    constexpr int kEach = kColumns * kExtent.m / kLanes;
    const Position first = kMap.first(T::lane());
    Sum* mine = patch_ + first.n * kPitch + first.m;
    // Registers have no index at run time, so each group of columns has its own stores.
#pragma unroll
    for (int group = 0; group < T::kSums / kEach; ++group) {
      if (group * kColumns != column) continue;
#pragma unroll
      for (int i = 0; i < kEach; ++i) {
        mine[kMap.offset(i).n * kPitch + kMap.offset(i).m] = sums[group * kEach + i];
      }
      asm volatile("");  // Keeps the compiler from merging them into stores of an indexed array.
    }
  }

  [[nodiscard]] __device__ Spot spot(int column, unsigned first, int index) const {
    const unsigned vector = first + index * kLanes + T::lane();
    const auto m = static_cast<int>(vector % (kExtent.m / kWidth) * kWidth);
    const auto n = static_cast<int>(vector / (kExtent.m / kWidth));
    const bool exists = n < kColumns && column + n < room_.n;
    return {{m, column + n},
            exists ? room_.m - m : 0,
            reinterpret_cast<const SumVector*>(patch_ + n * kPitch + m)};
  }

  // The columns of partial sums are padded to whole vectors.
  __device__ void store_sums(Sum* to, int64_t ld, int column, unsigned first) const {
#pragma unroll 1
    for (int i = 0; i < kInFlight; ++i) {
      const auto [place, rows, sums] = spot(column, first, i);
      if (rows > 0) *reinterpret_cast<SumVector*>(to + place.n * ld + place.m) = *sums;
    }
  }

  __device__ void store_results(int column, unsigned first) const {
    const Combination combine(output_);
    Vector c[kInFlight] = {};
    if (combine.reads_c()) {
#pragma unroll
      for (int i = 0; i < kInFlight; ++i) {
        const auto [place, rows, sums] = spot(column, first, i);
        move(c[i].values, c_ + place.n * output_.c.ld + place.m, rows,
             is_aligned(c_, output_.c.ld));
      }
    }
#pragma unroll
    for (int i = 0; i < kInFlight; ++i) {
      const auto [place, rows, in_patch] = spot(column, first, i);
      if (rows <= 0) continue;
      const SumVector sums = *in_patch;
      Vector d;
#pragma unroll
      for (int j = 0; j < kWidth; ++j) d.values[j] = combine.result(sums.values[j], c[i].values + j);
      move(d_ + place.n * output_.d.ld + place.m, d.values, rows, is_aligned(d_, output_.d.ld));
    }
  }

  static __device__ void move(Storage* to, const Storage* from, int count, bool aligned) {
    if (count >= kWidth && (aligned || kWidth == 1)) {
      *reinterpret_cast<Vector*>(to) = *reinterpret_cast<const Vector*>(from);
      return;
    }
#pragma unroll
    for (int i = 0; i < kWidth; ++i) {
      if (i < count) to[i] = from[i];
    }
  }

  const Output& output_;
  Position room_;
  const Storage* c_;
  Storage* d_;
  Sum* patch_;
};

}  // namespace tilewright::warp
