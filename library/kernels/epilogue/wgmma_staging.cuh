// Moves subtiles of C and D between global memory and a consumer's two staging buffers.
#pragma once

#include "kernels/arch/tma.cuh"
#include "kernels/epilogue/wgmma_subtile.cuh"

namespace tilewright::wgmma {

// All threads of the warpgroup make every call. TMA moves the rows that a tensor map covers, and
// the threads move the rest.
template <class T>
class Staging {
 public:
  __device__ Staging(const Params& params, uint32_t shared, int warp)
      : params_(params), shared_(shared), consumer_(warp / 4), first_warp_(warp % 4 == 0) {}

  static __device__ void init_barriers(uint32_t shared) {
#pragma unroll
    for (int i = 0; i < 2 * T::kConsumers; ++i) {
      Barrier{shared + T::kStagingBarriersStart + 8 * i}.init(1);
    }
  }

  __device__ void prefetch_maps() const {
    if (consumer_ != 0 || params_.d.length == 0 || !leads()) return;
    if constexpr (T::kGrouped) return tma::prefetch_map(params_.d_map);
    if (T::mma_width(params_) >= T::kSubtileWidth) tma::prefetch_map(params_.d_map);
    if (T::mma_width(params_) % T::kSubtileWidth != 0) tma::prefetch_map(params_.d_rest_map);
  }

  // Stores the first `width` instruction columns of a subtile that `write(buffer)` stages.
  template <class Write>
  __device__ void store(const TileCoord& subtile, int width, Write write) {
    const uint32_t from = buffer(stores_++);
    settle<1>();  // The store before the last one used this buffer.
    write(from);
    fence_before_async_proxy();
    sync_warpgroup(consumer_);
    const int mapped = params_.d.length;
    if (subtile.at.m < mapped && leads()) {
      const bool is_whole = T::kGrouped || width == T::kSubtileWidth;
      const TensorMap& map = is_whole ? params_.d_map : params_.d_rest_map;
      for_each_box(subtile, params_.d, [&](tma::Box box, uint32_t at) {
        tma::store(map, T::kGrouped ? in_window(box, subtile.end_n) : box, from + at,
                   tma::cache_policy(params_.d));
      });
    }
    tma::commit_stores();
    if (mapped < params_.output.m && mapped < subtile.at.m + T::kSubtileM) {
      copy_by_threads<true>(params_.output.d, subtile, T::in_d({kMmaM, width}), mapped, from);
    }
  }

  // After this, TMA may write the buffers that have been stored or received.
  __device__ void free_buffers() const {
    fence_before_async_proxy();
    settle<0>();
  }

  __device__ void prefetch(const TileCoord& subtile) const {
    if (params_.c.length == 0 || !leads()) return;
    for_each_box(subtile, params_.c, [&](tma::Box box, uint32_t) {
      tma::prefetch_to_l2(params_.c_map, box, tma::cache_policy(params_.c));
    });
  }

  // Starts to load the subtile of C that is `ahead` (0 or 1) of the next one to be received. Call
  // free_buffers() first.
  __device__ void request(const TileCoord& subtile, int ahead) const {
    if (params_.c.length == 0 || !leads()) return;
    const uint32_t turn = loads_ + ahead;
    loaded(turn).arrive_and_expect(T::kSubtileBytes);
    for_each_box(subtile, params_.c, [&](tma::Box box, uint32_t at) {
      tma::load(buffer(turn) + at, params_.c_map, box, loaded(turn), tma::cache_policy(params_.c));
    });
  }

  // Waits for the oldest subtile that was requested, and returns its buffer.
  __device__ uint32_t receive(const TileCoord& subtile) {
    const uint32_t turn = loads_++;
    if (params_.c.length > 0) {
      loaded(turn).wait(turn / 2 % 2);
    } else {
      copy_by_threads<false>(params_.output.c, subtile, {T::kSubtileM, T::kSubtileN}, 0,
                             buffer(turn));
      sync_warpgroup(consumer_);  // Each thread reads what others copied.
    }
    return buffer(turn);
  }

 private:
  using Storage = typename Subtile<T>::Storage;

  // Waits until TMA has read all but the latest subtiles, and all threads have come this far.
  template <int kLatest>
  __device__ void settle() const {
    tma::await_store_reads<kLatest>();
    sync_warpgroup(consumer_);
  }

  // True in the one thread that issues TMA instructions.
  [[nodiscard]] __device__ bool leads() const { return first_warp_ && elect_one(); }

  [[nodiscard]] __device__ uint32_t buffer(uint32_t turn) const {
    return shared_ + T::kStagingStart + (2 * consumer_ + turn % 2) * T::kSubtileBytes;
  }

  [[nodiscard]] __device__ Barrier loaded(uint32_t turn) const {
    return {shared_ + T::kStagingBarriersStart + (2 * consumer_ + turn % 2) * 8};
  }

  // A grouped kernel's map of D has a window that ends at each token. A store through the window
  // that ends with the tile's tokens is clipped there.
  static __device__ tma::Box in_window(tma::Box box, int end) {
    const int tokens = lesser(end - box.line, +T::kSubtileN);
    return {box.along_line, T::kSubtileN - tokens, box.line + tokens};
  }

  // A box is one panel wide, so 64 rows of f32 are two.
  template <class Visit>
  static __device__ void for_each_box(const TileCoord& subtile, MapUse use, Visit visit) {
#pragma unroll
    for (int row = 0; row < T::kSubtileM; row += T::kPolicy.subtile_swizzle / sizeof(Storage)) {
      visit({subtile.at.m + row, subtile.at.n, subtile.batch * use.batch_step},
            Subtile<T>::offset({row, 0}));
    }
  }

  // Does nothing, and returns false, unless the subtile's columns are whole, aligned vectors. That
  // is usual behind an array of pointers, for which there is no tensor map.
  template <bool kStores>
  __device__ bool copy_in_vectors(const View& view, const TileCoord& subtile, Position size, uint32_t buffer) const {
    constexpr int kLength = kVectorBytes / sizeof(Storage);
    constexpr int kInColumn = kMmaM / kLength;
    constexpr int kApart = kGroupThreads / kInColumn;
    using Values = Vector<Storage, kLength>;
    auto* first = view.at<Storage>(subtile.at.m, subtile.at.n, subtile.batch);
    const int rows = lesser(size.m, params_.output.m - subtile.at.m);
    if (reinterpret_cast<uintptr_t>(first) % kVectorBytes != 0 || (view.ld | rows) % kLength != 0) return false;
    const uint32_t thread = this_thread() % kGroupThreads;
    const auto row = static_cast<int>(thread % kInColumn * kLength);
    const int columns = row < rows ? lesser(size.n, T::end_of(params_, subtile).n - subtile.at.n) : 0;
#pragma unroll
    for (int i = 0; i < ceil_div(T::kSubtileN, kApart); ++i) {
      const auto column = static_cast<int>(thread / kInColumn + i * kApart);
      if (column >= columns) break;
      auto* global = reinterpret_cast<Values*>(first + column * view.ld + row);
      Values& staged = *in_shared<Values>(buffer + Subtile<T>::offset({row, column}));
      Values values;
      if constexpr (kStores) {
        values = staged;
        values.store(global);
      } else {
        values.load(global);
        staged = values;
      }
    }
    return true;
  }

  // A thread takes one row of every other column, so that a warp's accesses are contiguous.
  template <bool kStores>
  __device__ void copy_by_threads(const View& view, const TileCoord& subtile, Position size,
                                  int first_row, uint32_t buffer) const {
    if constexpr (!T::kUsesTma) {
      if (first_row == 0 && copy_in_vectors<kStores>(view, subtile, size, buffer)) return;
    }
    constexpr int kInFlight = T::kSubtileN % 16 == 0 ? 8 : 4;
    const uint32_t thread = this_thread();
    const int row = static_cast<int>(thread % kMmaM);
    if (row >= size.m || subtile.at.m + row < first_row || subtile.at.m + row >= params_.output.m)
      return;
    const int first = static_cast<int>(thread / kMmaM % 2);
    auto* global = view.at<Storage>(subtile.at.m + row, subtile.at.n + first, subtile.batch);
#pragma unroll 1
    for (int left = lesser(size.n, T::end_of(params_, subtile).n - subtile.at.n) - first; left > 0;
         left -= 2 * kInFlight) {
      const auto staged = [&](int i) {
        // The swizzle repeats every eight columns.
        const uint32_t offset =
            Subtile<T>::offset({row, first + 2 * (i % 4)}) + Subtile<T>::offset({0, i / 4 * 8});
        return in_shared<Storage>(buffer + offset);
      };
      Storage values[kInFlight];
#pragma unroll
      for (int i = 0; i < kInFlight; ++i) {
        if constexpr (kStores) {
          values[i] = *staged(i);
        } else {
          values[i] = 2 * i < left ? *global : 0;
          global += 2 * view.ld;
        }
      }
#pragma unroll
      for (int i = 0; i < kInFlight; ++i) {
        if constexpr (kStores) {
          if (2 * i < left) *global = values[i];
          global += 2 * view.ld;
        } else {
          *staged(i) = values[i];
        }
      }
      buffer += Subtile<T>::offset({0, 2 * kInFlight});
    }
  }

  const Params& params_;
  uint32_t shared_;
  int consumer_;
  bool first_warp_;
  uint32_t stores_ = 0;
  uint32_t loads_ = 0;
};

}  // namespace tilewright::wgmma
