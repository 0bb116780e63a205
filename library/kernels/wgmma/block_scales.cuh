// The `blockscale` variant: a warp brings each run's scales to the end of its stage, and consumers
// multiply the run's sums by them as they add it.
#pragma once

#include "kernels/wgmma/ring.cuh"
#include "kernels/wgmma/traits.cuh"

namespace tilewright::wgmma {

// A run has a scale for each of the tile's tokens, and then one for each span of its weights.
template <class T>
struct ScaleLayout {
  static constexpr int kRuns = T::kTileK / BlockScales::kSide;
  static constexpr int kSpan = T::kSwap ? T::kResultColumns : kMmaM;  // It lies in one block.
  static constexpr int kSpans = T::kTileM / kSpan;
  static constexpr int kRunBytes = 4 * (T::kTileN + round_up(kSpans, 2));
  static_assert(BlockScales::kSide % kSpan == 0 && kSpans <= 32);
  static_assert(kRuns * kRunBytes <= T::kPolicy.scale_bytes);

  static __device__ uint32_t start(const Stages& stages) {
    return stages.bytes - T::kPolicy.scale_bytes;
  }
};

template <class T>
class ScaleProducer {
 public:
  __device__ ScaleProducer(const LayerParams& params, uint32_t shared, int /*warp*/)
      : params_(params),
        start_(shared + Layout::start(params.stages)),
        ring_(params.stages, shared) {}

  static __device__ Corner job_at(const Corner& tile) { return tile; }
  static __device__ bool loads_constants() { return false; }
  __device__ void warm_caches(const Work&, const Corner&) const {}

  // Scales that lie beyond D are not loaded, because their sums are never stored.
  __device__ void load(const Work& work, const Corner& tile) {
    constexpr int kOfProduct = Layout::kSpans / T::kProducts;
    const auto lane = static_cast<int>(threadIdx.x % 32);
    const int row = tile.at.m + lane % kOfProduct * Layout::kSpan;
    const bool has_span = lane < Layout::kSpans && row < params_.output.m;
    const int tokens = T::room_of(params_, tile, 0).n;
    const int blocks = ceil_div(params_.k, BlockScales::kSide);
    int block = work.first_step * Layout::kRuns;

    const BlockScales& of_weights = params_.weight_scales[0];
    const BlockScales& of_tokens = params_.token_scales;
    const float* weight = (lane < kOfProduct ? of_weights : params_.weight_scales[1]).data +
                          of_weights.index(row / BlockScales::kSide, block, tile.batch);
    const float* token = of_tokens.data + of_tokens.index(tile.at.n + lane, block, tile.batch);
#pragma unroll 1
    for (int step = 0; step < work.steps; ++step, ring_.advance()) {
      ring_.await_empty();
      uint32_t to = start_ + ring_.offset() + 4 * lane;
#pragma unroll 1
      for (int run = 0; run < Layout::kRuns; ++run, ++block, to += Layout::kRunBytes) {
        const float* from = token;
#pragma unroll
        for (int first = 0; first < T::kTileN; first += 32, from += 32 * of_tokens.ld) {
          if (first + lane < tokens) copy(to + 4 * first, from, block < blocks);
        }
        if (has_span) copy(to + 4 * T::kTileN, weight, block < blocks);
        token += of_tokens.k_stride;
        weight += of_weights.k_stride;
      }
      ring_.full().arrive_after_copies();
    }
  }

  // A thread must outlive its copies.
  __device__ void finish() const { asm volatile("cp.async.wait_all;" ::: "memory"); }

 private:
  using Layout = ScaleLayout<T>;

  // One beyond k arrives as 0.
  static __device__ void copy(uint32_t to, const float* from, bool exists) {
    asm volatile(
        "{ .reg .pred beyond;\n"
        "  setp.eq.u32 beyond, %2, 0;\n"
        "  cp.async.ca.shared.global [%0], [%1], 4, beyond; }" ::"r"(to),
        "l"(from), "r"(uint32_t{exists})
        : "memory");
  }

  const LayerParams& params_;
  uint32_t start_;
  Ring<T> ring_;
};

// Where a consumer's thread finds its scales in the first stage.
struct ScalePlaces {
  template <class T>
  static __device__ ScalePlaces of(const Stages& stages, uint32_t shared, int consumer) {
    const uint32_t start = shared + ScaleLayout<T>::start(stages);
    const Position part = T::part_of(consumer);
    return {start + 4 * (part.n + T::in_d(place_of_sum(threadIdx.x % kGroupThreads, 0)).n),
            start + 4 * (T::kTileN + part.m / ScaleLayout<T>::kSpan)};
  }

  uint32_t tokens;
  uint32_t spans;
};

// The scales of a thread's sums of one run, from an instruction of so many columns.
template <class T, int kColumns>
class RunScales {
 public:
  // Shared memory is slow to answer while wgmma reads it, so call this well before multiply().
  __device__ void load(const ScalePlaces& places, uint32_t stage, int run, int slab) {
    using Layout = ScaleLayout<T>;
    const uint32_t offset = stage + run * Layout::kRunBytes;
    const Position first = T::in_d({T::first_row_of(slab), 0});
#pragma unroll
    for (int i = 0; i < kSpans; ++i) {
      weights_[i] = read(places.spans + offset + 4 * (first.m / Layout::kSpan + i));
    }
#pragma unroll
    for (int i = 0; i < kTokens; i += 2) {
      const uint32_t pair = places.tokens + offset + 4 * (first.n + 4 * i);
      if constexpr (T::kSwap) {
        tokens_[i] = read(pair);
        tokens_[i + 1] = read(pair + 4 * 8);
      } else {
        asm volatile("ld.shared.v2.f32 {%0, %1}, [%2];"
                     : "=f"(tokens_[i]), "=f"(tokens_[i + 1])
                     : "r"(pair)
                     : "memory");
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

  __device__ float operator[](int sum) const {
    constexpr int kOfSpan = kColumns / 2 / kSpans;
    return factors_[T::kSwap ? sum / kOfSpan * 2 + sum / 2 % 2 : sum / 4 * 2 + sum % 2];
  }

 private:
  static constexpr int kSpans = T::kSwap ? T::kProducts : 1;
  static constexpr int kTokens = T::kSwap ? 2 : kColumns / 4;

  static __device__ float read(uint32_t address) {
    float value;
    asm volatile("ld.shared.f32 %0, [%1];" : "=f"(value) : "r"(address) : "memory");
    return value;
  }

  float weights_[kSpans];
  float tokens_[kTokens];
  float factors_[kSpans * kTokens] = {};
};

}  // namespace tilewright::wgmma
