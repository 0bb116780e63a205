// The `blockscale` variant's third producer warp, which copies the scales to the end of each stage.
#pragma once

#include "kernels/arch/cp_async.cuh"
#include "kernels/mainloop/block_scales.cuh"
#include "kernels/mainloop/pipeline.cuh"

namespace tilewright::wgmma {

template <class T>
class ScaleProducer {
 public:
  static constexpr bool kHasSpareWarps = false;

  __device__ ScaleProducer(const LayerParams& params, uint32_t shared, int /*warp*/)
      : params_(params),
        start_(shared + Layout::start(params.stages)),
        pipeline_(params.stages, shared) {}

  static __device__ TileCoord prepare(const TileCoord& tile) { return tile; }
  static __device__ bool loads_constants() { return false; }
  __device__ void prefetch(const Work&, const TileCoord&) const {}

  // Scales that lie beyond D are not loaded, because their results are never stored. Those beyond k
  // arrive as 0.
  __device__ void load(const Work& work, const TileCoord& tile) {
    constexpr int kOfProduct = Layout::kSpans / T::kProducts;
    const auto lane = static_cast<int>(threadIdx.x % 32);
    const int row = tile.at.m + lane % kOfProduct * Layout::kSpan;
    const bool has_span = lane < Layout::kSpans && row < params_.output.m;
    const int tokens = T::extent_of(params_, tile, 0).n;
    const int blocks = ceil_div(params_.k, BlockScales::kSide);
    int block = work.first_k_tile * Layout::kIntervals;

    const BlockScales& of_weights = params_.scales.of_weights[0];
    const BlockScales& of_tokens = params_.scales.of_tokens;
    const float* weight = (lane < kOfProduct ? of_weights : params_.scales.of_weights[1]).data +
                          of_weights.index(row / BlockScales::kSide, block, tile.batch);
    const float* token = of_tokens.data + of_tokens.index(tile.at.n + lane, block, tile.batch);
#pragma unroll 1
    for (int k_tile = 0; k_tile < work.k_tiles; ++k_tile, pipeline_.advance()) {
      pipeline_.producer_acquire();
      uint32_t to = start_ + pipeline_.offset() + 4 * lane;
#pragma unroll 1
      for (int interval = 0; interval < Layout::kIntervals;
           ++interval, ++block, to += Layout::kIntervalBytes) {
        const float* from = token;
#pragma unroll
        for (int first = 0; first < T::kTileN; first += 32, from += 32 * of_tokens.ld) {
          if (first + lane < tokens) cp_async::copy_word(to + 4 * first, from, block < blocks);
        }
        if (has_span) cp_async::copy_word(to + 4 * T::kTileN, weight, block < blocks);
        token += of_tokens.k_stride;
        weight += of_weights.k_stride;
      }
      pipeline_.full().arrive_after_copies();
    }
  }

  // A thread must outlive its copies.
  __device__ void finish() const { cp_async::wait_all(); }

 private:
  using Layout = ScaleLayout<T>;

  const LayerParams& params_;
  uint32_t start_;
  Pipeline<T> pipeline_;
};

}  // namespace tilewright::wgmma
