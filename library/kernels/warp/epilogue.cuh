// From a warp's sums to D, or to the scratch memory of a parallel split.
#pragma once

#include "kernels/epilogue/column_piece.cuh"
#include "kernels/epilogue/linear_combination.cuh"
#include "kernels/partial_sums.cuh"
#include "kernels/warp/agenda.cuh"
#include "kernels/warp/patch.cuh"

namespace tilewright::warp {

template <class T>
class Epilogue {
 public:
  // A whole warp calls this.
  static __device__ void run(const typename T::Params& params, const Task& task,
                             const typename T::Sums& sums, uint32_t patch) {
    if constexpr (T::kKernel.epilogue == nullptr) {
      drain(params, task, sums, patch,
            [](const auto& runs, const Target& target) { store_results(runs, target); });
    } else {
      Functor functor(params.epilogue_args);
      drain(params, task, sums, patch, [&](const auto& runs, const Target& target) {
        if constexpr (T::kKernel.epilogue == &epilogue::kFused) {
          if (!params.epilogue_args.any) return store_results(runs, target);
        }
        store_pieces(runs, target, params.epilogue_args, functor);
      });
      functor.finish();
    }
  }

 private:
  using Functor = typename T::Epilogue;
  using Combination = LinearCombination<T::kKernel.accumulator, T::kKernel.d_type>;
  using Storage = typename Combination::Storage;
  using Sum = typename T::Sum;
  template <class Value>
  using Columns = typename Patch<T>::template Columns<Value>;
  template <int kWidth>
  using Runs = typename Patch<T>::template Runs<kWidth>;

  static constexpr Position kExtent = Patch<T>::kExtent;
  static constexpr int kColumns = Patch<T>::kColumns;
  static constexpr int kVector = Patch<T>::kVector;
  static constexpr int kInFlight = 4;  // The most runs that a lane works on at once.

  // Where the patch's columns go.
  struct Target {
    const Combination& combine;
    Columns<Storage> c;
    Columns<Storage> d;
    Position first;
    int batch;
  };

  // Calls `store(runs, target)` for each filling of the patch, unless a reducer is to finish it.
  template <class Store>
  static __device__ void drain(const Params& params, const Task& task, const typename T::Sums& sums,
                               uint32_t patch, Store store) {
    const Output& output = params.output;
    const int batch = task.tile.batch;
    const Position corner = task.corner + T::warp_corner();
    Columns<Sum> parts{partial_at<Sum>(params.partials, task, corner), params.partials.sums.ld};
    Columns<Storage> c{output.c.at<Storage>(corner.m, corner.n, batch), output.c.ld};
    Columns<Storage> d{output.d.at<Storage>(corner.m, corner.n, batch), output.d.ld};
    const unsigned lane = T::lane();
    const Combination combine(output);
    const Position room{min(task.end.m - corner.m, kExtent.m), task.end.n - corner.n};
    const bool in_vectors =
        room.m % kVector == 0 && d.is_aligned() && (!combine.reads_c() || c.is_aligned());
#pragma unroll 1
    for (int column = 0; column < kExtent.n; column += kColumns) {
      __syncwarp();  // Lanes read what others write, and then make way for the next columns.
      Patch<T>::fill(patch, sums, column, lane);
      __syncwarp();
      const Position left{room.m, min(room.n - column, kColumns)};
      const Target target{combine, c, d, corner + Position{0, column}, batch};
      if (!T::kKernel.grouped && params.schedule.split() == TW_SPLIT_PARALLEL) {
        store_sums({patch, left, lane}, parts);
      } else if (kVector == 1 || in_vectors) {
        store(Runs<kVector>(patch, left, lane), target);
      } else {
        store(Runs<1>(patch, left, T::lane()), target);
      }
      parts.advance();
      c.advance();
      d.advance();
    }
  }

  // Each product's columns of partial sums are padded to whole vectors.
  static __device__ void store_sums(const Runs<kVector>& runs, const Columns<Sum>& parts) {
#pragma unroll 1
    for (int i = 0; i < runs.deal().count(); ++i) {
      if (!runs.starts_inside(i)) continue;
#pragma unroll
      for (int product = 0; product < T::kProducts; ++product) {
        const Columns<Sum> own{parts.first + product * (parts.ld / 2), parts.ld};
        runs.sums(i, product).store(runs.in(own, i));
      }
    }
  }

  // With alpha and beta alone.
  template <class LaneRuns>
  static __device__ void store_results(const LaneRuns& runs, const Target& target) {
    constexpr int kWidth = LaneRuns::deal().piece;
    constexpr int kCount = LaneRuns::deal().count();
    constexpr int kTogether = lesser(kCount, int{kInFlight});
#pragma unroll 1
    for (int first = 0; first < kCount; first += kTogether) {
      Run<Storage, kWidth> values[kTogether] = {};
      Run<Sum, kWidth> sums[kTogether] = {};
#pragma unroll
      for (int i = 0; i < kTogether; ++i) {
        if (runs.starts_inside(first + i)) sums[i] = runs.sums(first + i);
      }
#pragma unroll
      for (int i = 0; i < kTogether && target.combine.reads_c(); ++i) {
        if (runs.starts_inside(first + i)) values[i].load(runs.in(target.c, first + i));
      }
#pragma unroll
      for (int i = 0; i < kTogether; ++i) {
#pragma unroll
        for (int j = 0; j < kWidth; ++j) {
          values[i].values[j] = target.combine.result(sums[i].values[j], values[i].values + j);
        }
        if (runs.starts_inside(first + i)) values[i].store(runs.in(target.d, first + i));
      }
    }
  }

  // A piece is a lane's runs of the same rows, which share the functor's switches and its loads of
  // what lies along m. A run that starts in D lies wholly in it.
  template <class LaneRuns>
  static __device__ void store_pieces(const LaneRuns& runs, const Target& target,
                                      const epilogue::Arguments& epilogue_args, Functor& functor) {
    constexpr Deal kDeal = LaneRuns::deal();
    constexpr int kWidth = kDeal.piece;
    constexpr int kLines = lesser(kDeal.line_count(), int{T::kPolicy.fragment_columns});
    static_assert(kDeal.line_count() % kLines == 0);
    using Piece = epilogue::ColumnPiece<Functor, Combination, kWidth, kLines, kDeal.across()>;
#pragma unroll 1
    for (int piece = 0; piece < kDeal.count() / kLines; ++piece) {
      const auto run = [&](int line) {
        return LaneRuns::deal().index_in_stack(kLines, piece, line);
      };
      if (!runs.starts_inside(run(0))) continue;
      Run<Sum, kWidth> sums[T::kProducts][kLines] = {};
      Storage c[Piece::kSize] = {};
      int columns = 0;
#pragma unroll
      for (int line = 0; line < kLines; ++line) {
        if (!runs.starts_inside(run(line))) continue;
        ++columns;
#pragma unroll
        for (int product = 0; product < T::kProducts; ++product) {
          sums[product][line] = runs.sums(run(line), product);
        }
        if (T::kProducts == 2 || !target.combine.reads_c()) continue;
        Run<Storage, kWidth> loaded;
        loaded.load(runs.in(target.c, run(line)));
#pragma unroll
        for (int i = 0; i < kWidth; ++i) c[line * kWidth + i] = loaded.values[i];
      }

      const auto [row, column] = runs.place(run(0));
      Run<Storage, kWidth> results[kLines] = {};
      Piece(epilogue_args, target.combine,
            {target.first.m + row, target.first.n + column, target.batch}, kWidth, c, columns)
          .finish(
              functor,
              [&](int product, int i) { return sums[product][i / kWidth].values[i % kWidth]; },
              [&](int i, Storage result) { results[i / kWidth].values[i % kWidth] = result; });
#pragma unroll
      for (int line = 0; line < kLines; ++line) {
        if (line < columns) results[line].store(runs.in(target.d, run(line)));
      }
    }
  }
};

}  // namespace tilewright::warp
