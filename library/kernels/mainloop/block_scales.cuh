// The `blockscale` variant: where a stage holds its scales, and how a consumer reads them. It
// multiplies by them when it promotes an interval.
#pragma once

#include "kernels/arch/memory.cuh"
#include "kernels/wgmma/traits.cuh"

namespace tilewright::wgmma {

// An interval has a scale for each of the tile's tokens, and then one for each span of its weights.
template <class T>
struct ScaleLayout {
  static constexpr int kIntervals = T::kTileK / BlockScales::kSide;
  // The rows of A that share a scale in this kernel. They never cross a block of scales.
  static constexpr int kSpan = T::kSwap ? T::kResultColumns : kMmaM;
  static constexpr int kSpans = T::kTileM / kSpan;
  static constexpr int kIntervalBytes = 4 * (T::kTileN + round_up(kSpans, 2));
  static_assert(BlockScales::kSide % kSpan == 0 && kSpans <= 32);
  static_assert(kIntervals * kIntervalBytes <= T::kPolicy.scale_bytes);

  static __device__ uint32_t start(const Stages& stages) {
    return stages.bytes - T::kPolicy.scale_bytes;
  }
};

// Where a consumer's thread finds its scales in the first stage.
struct ScaleAddresses {
  template <class T>
  static __device__ ScaleAddresses of(const Stages& stages, uint32_t shared, int consumer) {
    const uint32_t start = shared + ScaleLayout<T>::start(stages);
    const Position part = T::part_of(consumer);
    return {start + 4 * (part.n + T::in_d(place_of_accumulator(threadIdx.x % kGroupThreads, 0)).n),
            start + 4 * (T::kTileN + part.m / ScaleLayout<T>::kSpan)};
  }

  uint32_t tokens;
  uint32_t spans;
};

// The scales of a thread's accumulators in one interval, for an instruction of kColumns.
template <class T, int kColumns>
class IntervalScales {
 public:
  // Shared memory is slow to answer while wgmma reads it, so call this well before multiply().
  __device__ void load(const ScaleAddresses& addresses, uint32_t stage, int interval,
                       int mma_tile) {
    using Layout = ScaleLayout<T>;
    const uint32_t offset = stage + interval * Layout::kIntervalBytes;
    const Position first = T::in_d({T::first_row_of(mma_tile), 0});
#pragma unroll
    for (int i = 0; i < kSpans; ++i) {
      weights_[i] = load_shared_float(addresses.spans + offset + 4 * (first.m / Layout::kSpan + i));
    }
#pragma unroll
    for (int i = 0; i < kTokens; i += 2) {
      const uint32_t pair = addresses.tokens + offset + 4 * (first.n + 4 * i);
      if constexpr (T::kSwap) {
        tokens_[i] = load_shared_float(pair);
        tokens_[i + 1] = load_shared_float(pair + 4 * 8);
      } else {
        load_shared_floats(pair, tokens_[i], tokens_[i + 1]);
      }
    }
  }

  // From now on, operator[] gives the products of those that were loaded.
  __device__ void multiply() {
#pragma unroll
    for (int i = 0; i < kSpans * kTokens; ++i) {
      factors_[i] = weights_[i / kTokens] * tokens_[i % kTokens];
    }
  }

  __device__ float operator[](int index) const {
    constexpr int kOfSpan = kColumns / 2 / kSpans;
    return factors_[T::kSwap ? index / kOfSpan * 2 + index / 2 % 2 : index / 4 * 2 + index % 2];
  }

 private:
  static constexpr int kSpans = T::kSwap ? T::kProducts : 1;
  static constexpr int kTokens = T::kSwap ? 2 : kColumns / 4;

  float weights_[kSpans];
  float tokens_[kTokens];
  float factors_[kSpans * kTokens] = {};
};

}  // namespace tilewright::wgmma
