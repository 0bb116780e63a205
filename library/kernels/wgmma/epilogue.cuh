// Turns a consumer's sums into D, chunk by chunk.
#pragma once

#include <type_traits>

#include "kernels/epilogue/linear_combination.cuh"
#include "kernels/wgmma/staging.cuh"

namespace tilewright::wgmma {

// Where registers allow, a tile's results stay in them and are stored during the next tile's first
// steps. The tensor cores then wait only for the conversion.
template <class T>
class Epilogue {
 public:
  using Sum = typename T::Sum;
  using Sums = typename T::Sums;

  __device__ Epilogue(const Params& params, uint32_t shared, int warp)
      : params_(params),
        staging_(params, shared, warp),
        combine_(params.output),
        part_(T::part_of(warp / 4)) {}

  __device__ void prefetch_maps() const { staging_.prefetch_maps(); }

  // Before the first step of `tile`.
  __device__ void begin(const Corner& tile, int steps) {
    if (combine_.reads_c()) fetch_c(tile, steps);
  }

  // How many steps may start before overlap() is next needed. It always is after the last.
  [[nodiscard]] __device__ int quiet_steps(int steps_left) const {
    if (holds_results()) return 1;
    return combine_.reads_c() && !(requested_ && fetched_ == used_chunks())
               ? max(steps_left - kFetchSteps, 1)
               : steps_left;
  }

  // Does what needs no sums, while the tensor cores work on a step of `tile`.
  __device__ void overlap(const Corner& tile, int steps_left) {
    if constexpr (kDefers) store_held(steps_left == 0 ? kChunks : 1);
    if (combine_.reads_c()) fetch_c(tile, steps_left);
  }

  // Call it after every tile, even to store nothing: overlap() has asked for C.
  __device__ void consume(const Corner& tile, Sums& sums, ChunkSet stored) {
    if (combine_.reads_c()) combine_with_c(tile, sums);
    results_tile_ = tile;
    pending_ = stored;
    if constexpr (kDefers) {
      if (Chunk<T>::kPaired && combine_(1) == 1 && !combine_.reads_c()) {
        hold(sums, [](Sum sum) { return static_cast<Wide>(sum); });
      } else {
        hold(sums, last_step());
      }
    } else {
      store_pending(kChunks, [&](auto chunk, Words& words) {
        Chunk<T>::narrow(&sums[chunk * T::kChunkSums], words, last_step());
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
  static constexpr bool kDefers = T::kPolicy.defer_stores;
  static constexpr int kChunks = T::kChunks;
  static constexpr int kStepsPerChunk = 4;  // If all SMs asked for C at once, A and B would wait.
  static constexpr int kFetchSteps = kChunks * kStepsPerChunk;

  // Calls `visit` with a constant equal to `chunk`, because only constants can index registers.
  // A loop in its place would be folded back into a variable index.
  template <int kChunk = 0, class Visit>
  static __device__ void with_constant(int chunk, Visit visit) {
    if constexpr (kChunk + 1 < kChunks) {
      if (chunk != kChunk) return with_constant<kChunk + 1>(chunk, visit);
    }
    visit(std::integral_constant<int, kChunk>{});
  }

  [[nodiscard]] __device__ Corner corner_of(const Corner& tile, uint32_t chunk) const {
    const Position in_part{static_cast<int>(chunk / T::kChunksInSlab * kSlabM),
                           static_cast<int>(chunk % T::kChunksInSlab * T::kChunkWidth)};
    return {tile.at + part_ + T::in_d(in_part), tile.batch};
  }

  // A narrowed tile ends within one chunk of each slab, and has nothing in those that follow.
  [[nodiscard]] __device__ int width_of(uint32_t chunk) const {
    const auto first = static_cast<int>(chunk % T::kChunksInSlab * T::kChunkWidth);
    return lesser(T::slab_width(params_) - first, +T::kChunkWidth);
  }

  // Up to the last that has anything.
  [[nodiscard]] __device__ int used_chunks() const {
    return kChunks - static_cast<int>(static_cast<uint32_t>(T::kSlabN - T::slab_width(params_)) /
                                      T::kChunkWidth);
  }

  // Applies alpha, unless combine_with_c() has. It multiplies even by 1, because ptxas serialises
  // wgmma if f32 results are mere copies of the sums.
  __device__ auto last_step() const {
    return [scale = combine_.reads_c() ? 1 : combine_(1)](Sum sum) {
      pin(sum);  // Or all chunks are scaled ahead of their loop, and spill.
      return multiply_add(scale, static_cast<Wide>(sum), -Wide{});
    };
  }

  template <class Map>
  __device__ void hold(const Sums& sums, Map map) {
#pragma unroll
    for (int chunk = 0; chunk < kChunks; ++chunk) {
      Chunk<T>::narrow(&sums[chunk * T::kChunkSums], results_[chunk], map);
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
      const int width = width_of(pending_.first);
      if (width <= 0 || corner.at.m >= params_.output.m || corner.at.n >= params_.output.n)
        continue;
      staging_.store(corner, width, [&](uint32_t to) {
        with_constant(pending_.first, [&](auto chunk) {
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
    if (!requested_ && !holds_results()) {
      requested_ = true;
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

  __device__ void combine_with_c(const Corner& tile, Sums& sums) {
    fetched_ = 0;
    requested_ = false;
#pragma unroll 1
    for (int next = 0; next < used_chunks(); ++next) {
      Words c;
      staging_.receive(corner_of(tile, next), c);
      if (next + 2 < used_chunks()) {
        staging_.free_buffers();
        staging_.request(corner_of(tile, next + 2), 1);
      }
      with_constant(next, [&](auto chunk) {
#pragma unroll
        for (int i = 0; i < T::kChunkSums; ++i) {
          Sum& sum = sums[chunk * T::kChunkSums + i];
          const Wide result = combine_.plus_c(combine_(sum), Chunk<T>::widen(c, i));
          if constexpr (std::is_same_v<Wide, Sum>) {
            sum = result;
          } else {
            sum = Sum{T::Result::narrow(result)};  // An integer, which narrows to itself later.
          }
        }
      });
    }
  }

  const Params& params_;
  Staging<T> staging_;
  LinearCombination<T::kKernel.accumulator, T::kKernel.d_type> combine_;
  Position part_;
  Words results_[kChunks];  // Only if it defers.
  Corner results_tile_{};
  ChunkSet pending_{kChunks, 1};
  int fetched_ = 0;  // Chunks of C that have been asked for, in either way.
  bool requested_ = false;
};

}  // namespace tilewright::wgmma
