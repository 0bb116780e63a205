// Turns a consumer's sums into D, chunk by chunk.
#pragma once

#include "kernels/wgmma/finisher.cuh"
#include "kernels/wgmma/staging.cuh"

namespace tilewright::wgmma {

// Where registers allow, a tile's results stay in them and are stored during the next tile's first
// steps. The tensor cores then wait only for the conversion.
template <class T>
class Epilogue {
 public:
  using Sum = typename T::Sum;
  using Sums = typename T::Sums;

  __device__ Epilogue(const typename T::AllParams& params, uint32_t shared, int warp)
      : params_(params),
        staging_(params, shared, warp),
        finisher_(params),
        part_(T::part_of(warp / 4)) {}

  __device__ void prefetch_maps() const { staging_.prefetch_maps(); }

  // Before the first step of `tile`.
  __device__ void begin(const Corner& tile, int steps) {
    if (finisher_.has_c()) fetch_c(tile, steps);
    finisher_.before_first_step(tile + part_);
  }

  // How many steps may start before overlap() is next needed. It always is after the last.
  [[nodiscard]] __device__ int quiet_steps(int steps, int steps_left) const {
    if (holds_results() || (finisher_.needs_first_step() && steps_left == steps)) return 1;
    return finisher_.has_c() && !(requested_ != 0 && fetched_ == used_chunks())
               ? max(steps_left - kFetchSteps, 1)
               : steps_left;
  }

  // Does what needs no sums, while the tensor cores work on a step of `tile`.
  __device__ void overlap(const Corner& tile, int steps, int steps_left) {
    if (finisher_.needs_first_step() && steps_left == steps - 1) {
      finisher_.during_first_step(tile + part_);
    }
    if constexpr (kDefers) store_held(steps_left == 0 ? kChunks : 1);
    if (finisher_.has_c()) fetch_c(tile, steps_left);
  }

  // After the last overlap() of `tile`. And again after a split, which needs the same registers.
  __device__ void anticipate(const Corner& tile) { finisher_.during_last_step(tile + part_); }

  // Call it after every tile, even to store nothing: overlap() has asked for C.
  __device__ __forceinline__ void consume(const Corner& tile, Position room, Sums& sums,
                                          ChunkSet stored) {
    if (finisher_.is_needed()) {
      finisher_.finish(tile + part_, room, stored, sums,
                       [&](const auto& combination, auto& x) { add_c(tile, combination, x); });
    }
    results_tile_ = tile;
    pending_ = stored;
    if constexpr (kDefers) {
      if (Chunk<T>::kPaired && finisher_.scale_left() == 1) {
        hold(sums, [](Sum sum) { return __builtin_bit_cast(Wide, sum); });
      } else {
        hold(sums, last_step());
      }
    } else {
      store_pending(kChunks, [&](auto chunk, Words& words) {
        Chunk<T>::narrow(&sums[T::first_sum_of(chunk)], words, last_step());
      });
    }
  }

  __device__ void finish() {
    if constexpr (kDefers) store_held(kChunks);
    tma::await_store_reads<0>();  // Shared memory must outlive the stores that read it.
  }

 private:
  using Wide = typename T::Result::Wide;
  using Words = typename Chunk<T>::Words;
  using Combination = typename Finisher<T>::Combination;
  static constexpr bool kDefers = T::kPolicy.defer_stores;
  static constexpr int kChunks = T::kChunks;
  static constexpr int kStepsPerChunk = 4;  // If all SMs asked for C at once, A and B would wait.
  static constexpr int kFetchSteps = kChunks * kStepsPerChunk;

  [[nodiscard]] __device__ Corner corner_of(const Corner& tile, uint32_t chunk) const {
    return tile + part_ + T::place_of_chunk(chunk);
  }

  // A narrowed tile ends within one chunk of each slab, and has nothing in those that follow.
  [[nodiscard]] __device__ int width_of(uint32_t chunk) const {
    const auto first = static_cast<int>(chunk % T::kChunksInSlab * T::kChunkWidth);
    // Left to find out that every chunk of a fixed tile is whole, nvcc 13 may crash.
    return T::kNarrows ? lesser(T::slab_width(params_) - first, +T::kChunkWidth) : T::kChunkWidth;
  }

  // The sides of what is stored of a chunk. Either may be 0 or less.
  [[nodiscard]] __device__ Position room_in(const Corner& corner, uint32_t chunk) const {
    const Position end = T::end_of(params_, corner);
    const Position most = T::in_d({kMmaM, width_of(chunk)});
    return {lesser(end.m - corner.at.m, most.m), lesser(end.n - corner.at.n, most.n)};
  }

  // Up to the last that has anything.
  [[nodiscard]] __device__ int used_chunks() const {
    return kChunks -
           static_cast<int>(static_cast<uint32_t>(T::kResultColumns - T::slab_width(params_)) /
                            T::kChunkWidth);
  }

  // It multiplies even by 1, because ptxas serialises wgmma if f32 results are mere copies of the
  // sums.
  __device__ auto last_step() const {
    return [scale = finisher_.scale_left()](Sum sum) {
      pin(sum);  // Or all chunks are scaled ahead of their loop, and spill.
      return multiply_add(scale, __builtin_bit_cast(Wide, sum), -Wide{});
    };
  }

  template <class Map>
  __device__ void hold(const Sums& sums, Map map) {
#pragma unroll
    for (int chunk = 0; chunk < kChunks; ++chunk) {
      Chunk<T>::narrow(&sums[T::first_sum_of(chunk)], results_[chunk], map);
    }
  }

  __device__ void store_held(int most) {
    store_pending(most, [&](auto chunk, Words& words) {
#pragma unroll
      for (int i = 0; i < Chunk<T>::kWords; ++i) words[i] = results_[chunk][i];
    });
  }

  template <class Fill>
  __device__ void store_pending(int most, Fill fill) {
#pragma unroll 1
    for (; most > 0 && pending_.first < kChunks; --most, pending_.first += pending_.stride) {
      const Corner corner = corner_of(results_tile_, pending_.first);
      const Position room = room_in(corner, pending_.first);
      if (room.m <= 0 || room.n <= 0) continue;
      staging_.store(corner, width_of(pending_.first), [&](uint32_t to) {
        with_constant<kChunks>(pending_.first, [&](auto chunk) {
          Words words;
          fill(chunk, words);
          Chunk<T>::write(to, words);
        });
      });
    }
  }

  [[nodiscard]] __device__ bool holds_results() const {
    return kDefers && pending_.first < kChunks;
  }

  // Brings C to the cache over the last steps, and its first two chunks to the staging buffers as
  // soon as the last tile's results have left them.
  __device__ void fetch_c(const Corner& tile, int steps_left) {
    if (steps_left > kFetchSteps) return;
    if (requested_ == 0 && !holds_results()) {
      requested_ = 1;
      staging_.free_buffers();
#pragma unroll 1
      for (int chunk = 0; chunk < lesser(used_chunks(), 2); ++chunk) {
        staging_.request(corner_of(tile, chunk), chunk);
      }
      fetched_ = max(fetched_, lesser(used_chunks(), 2));
    }
#pragma unroll 1
    for (; (used_chunks() - fetched_) * kStepsPerChunk > steps_left; ++fetched_) {
      staging_.prefetch(corner_of(tile, fetched_));
    }
  }

  // It must take every chunk that was asked for, even if beta turns out to be 0.
  __device__ __forceinline__ void add_c(const Corner& tile, const Combination& combination,
                                        typename Finisher<T>::Results& x) {
    fetched_ = 0;
    requested_ = 0;
#pragma unroll 1
    for (int next = 0; next < used_chunks(); ++next) {
      Words c;
      Chunk<T>::read(staging_.receive(corner_of(tile, next)), c);
      if (next + 2 < used_chunks()) {
        staging_.free_buffers();
        staging_.request(corner_of(tile, next + 2), 1);
      }
      if (!combination.reads_c()) continue;
      with_constant<kChunks>(next, [&](auto chunk) {
#pragma unroll
        for (int i = 0; i < T::kChunkSums; ++i) {
          Wide& one = x[chunk * T::kChunkSums + i];
          one = combination.plus_c(one, Chunk<T>::widen(c, i));
        }
      });
    }
  }

  const Params& params_;
  Staging<T> staging_;
  Finisher<T> finisher_;
  Position part_;
  Words results_[kChunks];  // Only if it defers.
  Corner results_tile_{};
  ChunkSet pending_{kChunks, 1};
  int fetched_ = 0;    // Chunks of C that have been asked for, in either way.
  int requested_ = 0;  // Whether the first two have. A bool would not be uniform.
};

}  // namespace tilewright::wgmma
