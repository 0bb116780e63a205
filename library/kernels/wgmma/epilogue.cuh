// Turns a consumer's sums into D, chunk by chunk.
#pragma once

#include <type_traits>

#include "kernels/epilogue/linear_combination.cuh"
#include "kernels/wgmma/chunk_piece.cuh"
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
      : params_(params), staging_(params, shared, warp), part_(T::part_of(warp / 4)) {}

  __device__ void prefetch_maps() const { staging_.prefetch_maps(); }

  // Before the first step of `tile`.
  __device__ void begin(const Corner& tile, int steps) {
    if (has_c()) fetch_c(tile, steps);
    if constexpr (T::kHasEpilogue) {
      if (params_.extras.any) Vectors::prefetch(params_, tile + part_);
    }
  }

  // How many steps may start before overlap() is next needed. It always is after the last.
  [[nodiscard]] __device__ int quiet_steps(int steps_left) const {
    if (holds_results()) return 1;
    return has_c() && !(requested_ && fetched_ == used_chunks())
               ? max(steps_left - kFetchSteps, 1)
               : steps_left;
  }

  // Does what needs no sums, while the tensor cores work on a step of `tile`.
  __device__ void overlap(const Corner& tile, int steps_left) {
    if constexpr (kDefers) store_held(steps_left == 0 ? kChunks : 1);
    if (has_c()) fetch_c(tile, steps_left);
  }

  // During the last step of `tile`, once the last tile's results have left their registers.
  __device__ void anticipate(const Corner& tile) {
    if constexpr (T::kHasEpilogue) {
      vectors_ = {};
      if (params_.extras.any) vectors_.load(params_, tile + part_);
    }
  }

  // Call it after every tile, even to store nothing: overlap() has asked for C.
  __device__ void consume(const Corner& tile, Sums& sums, ChunkSet stored) {
    if (finishes_in_place()) finish_in_place(tile, sums, stored);
    results_tile_ = tile;
    pending_ = stored;
    if constexpr (kDefers) {
      if (Chunk<T>::kPaired && scale_left() == 1) {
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
  using Combination = LinearCombination<T::kKernel.accumulator, T::kKernel.d_type>;
  using Vectors = std::conditional_t<T::kHasEpilogue, PartVectors<T>, epilogue::None>;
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
    return tile + part_ + T::place_of_chunk(chunk);
  }

  // A narrowed tile ends within one chunk of each slab, and has nothing in those that follow.
  [[nodiscard]] __device__ int width_of(uint32_t chunk) const {
    const auto first = static_cast<int>(chunk % T::kChunksInSlab * T::kChunkWidth);
    return lesser(T::slab_width(params_) - first, +T::kChunkWidth);
  }

  // The sides of what is stored of a chunk. Either may be 0 or less.
  [[nodiscard]] __device__ Position room_in(const Corner& corner, uint32_t chunk) const {
    const Position end = T::end_of(params_, corner);
    const Position most = T::in_d({kSlabM, width_of(chunk)});
    return {lesser(end.m - corner.at.m, most.m), lesser(end.n - corner.at.n, most.n)};
  }

  // Up to the last that has anything.
  [[nodiscard]] __device__ int used_chunks() const {
    return kChunks - static_cast<int>(static_cast<uint32_t>(T::kResultColumns - T::slab_width(params_)) /
                                      T::kChunkWidth);
  }

  [[nodiscard]] __device__ bool has_c() const {
    return T::kProducts == 1 && Combination::may_read_c(params_.output);
  }

  // Whether there is more to do than to multiply by an alpha that the host knows.
  [[nodiscard]] __device__ bool finishes_in_place() const {
    if constexpr (T::kHasEpilogue) {
      if (params_.extras.any) return true;
    }
    return has_c() || params_.output.alpha_on_device || !std::is_same_v<Wide, Sum>;
  }

  [[nodiscard]] __device__ Wide scale_left() const {
    return finishes_in_place() ? 1 : static_cast<Wide>(params_.output.alpha);
  }

  // It multiplies even by 1, because ptxas serialises wgmma if f32 results are mere copies of the
  // sums.
  __device__ auto last_step() const {
    return [scale = scale_left()](Sum sum) {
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

  // Calls `visit(chunk, c)` for each in turn, with the buffer that has its part of C, if any.
  template <class Visit>
  __device__ void for_each_chunk(const Corner& tile, Visit visit) {
    fetched_ = 0;
    requested_ = false;
#pragma unroll 1
    for (int next = 0; next < used_chunks(); ++next) {
      visit(next, has_c() ? staging_.receive(corner_of(tile, next)) : 0);
      if (has_c() && next + 2 < used_chunks()) {
        staging_.free_buffers();
        staging_.request(corner_of(tile, next + 2), 1);
      }
    }
  }

  // Leaves the bits of each result, not yet rounded, in place of its sum.
  __device__ void finish_in_place(const Corner& tile, Sums& sums, ChunkSet stored) {
    const Combination combination(params_.output);
    if (!combination.multiplies()) {
#pragma unroll
      for (Sum& sum : sums) sum = 0;
    }
    if constexpr (T::kHasEpilogue) {
      apply_epilogue(tile, sums, stored, combination);
    } else {
      for_each_chunk(tile, [&](int next, uint32_t buffer) {
        Words c = {};
        if (combination.reads_c()) Chunk<T>::read(buffer, c);
        with_constant(next, [&](auto chunk) {
#pragma unroll
          for (int i = 0; i < T::kChunkSums; ++i) {
            Sum& sum = sums[T::first_sum_of(chunk) + i];
            sum = __builtin_bit_cast(Sum, combination.plus_c(combination(sum), Chunk<T>::widen(c, i)));
          }
        });
      });
    }
  }

  // The chunks share one copy of the epilogue's code.
  __device__ void apply_epilogue(const Corner& tile, Sums& sums, ChunkSet stored,
                                 const Combination& combination) {
    typename T::Arithmetic arithmetic(params_.extras);
    for_each_chunk(tile, [&](int next, uint32_t c) {
      if (next != stored.first) return;
      stored.first += stored.stride;
      const Corner corner = corner_of(tile, next);
      const Position room = room_in(corner, next);
      if (room.m <= 0 || room.n <= 0) return;

      float products[T::kProducts][T::kChunkSums];
      typename Vectors::OfChunk vectors;
      with_constant(next, [&](auto chunk) {
        vectors_.pick(params_, chunk, vectors);
#pragma unroll
        for (int i = 0; i < T::kProducts * T::kChunkSums; ++i) {
          const int product = i / T::kChunkSums;
          Sum sum = sums[T::first_sum_of(chunk, product) + i % T::kChunkSums];
          pin(sum);  // Or all chunks are scaled ahead of their loop, and spill.
          products[product][i % T::kChunkSums] = combination(sum);
        }
      });
      ChunkPiece<T, Combination> piece{params_, combination, vectors, c, corner, room};
      arithmetic.apply(piece, products);
      with_constant(next, [&](auto chunk) {
#pragma unroll
        for (int i = 0; i < T::kChunkSums; ++i) {
          Sum& sum = sums[T::first_sum_of(chunk) + i];
          sum = __builtin_bit_cast(Sum, products[0][i]);
          pin(sum);  // Or the branches become a choice for every sum of every chunk.
        }
      });
    });
    arithmetic.finish();
  }

  const typename T::AllParams& params_;
  Staging<T> staging_;
  Vectors vectors_;
  Position part_;
  Words results_[kChunks];  // Only if it defers.
  Corner results_tile_{};
  ChunkSet pending_{kChunks, 1};
  int fetched_ = 0;  // Chunks of C that have been asked for, in either way.
  bool requested_ = false;
};

}  // namespace tilewright::wgmma
