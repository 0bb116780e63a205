// The producer of the `unaligned` variant: all threads of a warpgroup fill the stages.
#pragma once

#include "kernels/load/unaligned_loader.cuh"
#include "kernels/mainloop/pipeline.cuh"

namespace tilewright::wgmma {

template <class T>
class UnalignedProducer {
 public:
  static constexpr bool kHasSpareWarps = false;

  __device__ UnalignedProducer(const Params& params, uint32_t shared, int /*warp*/)
      : params_(params), shared_(shared), pipeline_(params.stages, shared) {}

  static __device__ TileCoord prepare(const TileCoord& tile) { return tile; }

  static __device__ bool loads_constants() { return false; }

  // Safe while the previous kernel still writes: L2 sees all writes, so it is never stale.
  __device__ void prefetch(const Work& first, const TileCoord& tile) const {
    const Position end = tile.at + T::extent_of(params_, tile, 0);
    const int k = first.first_k_tile * T::kTileK;
    const int k_end = lesser(k + lesser(first.k_tiles * T::kTileK, +kPrefetchedK), params_.k);
    // The previous kernel may be writing an array of pointers, so that cannot be read yet.
    if (params_.a_source.bytes.addresses || params_.b_source.bytes.addresses) return;
    if (first.k_tiles == 0) return;
    LoaderA::prefetch(params_.a_source, {tile.at.m, end.m, k, k_end, tile.batch});
    LoaderB::prefetch(params_.b_source, {tile.at.n, end.n, k, k_end, tile.batch});
  }

  __device__ void load(const Work& work, const TileCoord& tile) {
    const Position end = tile.at + T::extent_of(params_, tile, 0);
    a_ = {params_.a_source.of_batch(tile.batch)};
    b_ = {params_.b_source.of_batch(tile.batch)};
    const auto for_each_k_tile = [&](auto load_k_tile) {
#pragma unroll 1
      for (int k_tile = 0; k_tile < work.k_tiles; ++k_tile, pipeline_.advance()) {
        const int k = (work.first_k_tile + k_tile) * T::kTileK;
        // A prefetch of a partial k-tile could stray beyond the operand.
        const bool ahead = k_tile + 1 < work.k_tiles && params_.k - k >= 2 * T::kTileK;
        load_k_tile(Window{tile.at.m, end.m, k, params_.k, tile.batch},
                    Window{tile.at.n, end.n, k, params_.k, tile.batch}, ahead);
      }
    };
    constexpr bool kCanCopy = LoaderA::kCanCopy && LoaderB::kCanCopy;
    if (kCanCopy && a_.lines_start_on_vectors(tile.at.m) && b_.lines_start_on_vectors(tile.at.n)) {
      for_each_k_tile([&](const Window& a, const Window& b, bool) {
        copy(a, b, [](const auto& loader, auto... where) { loader.copy_vectors(where...); });
      });
    } else if (kCanCopy && params_.lines_are_words) {
      for_each_k_tile([&](const Window& a, const Window& b, bool) {
        copy(a, b, [](const auto& loader, auto... where) { loader.copy_words(where...); });
      });
    } else {
      for_each_k_tile([&](const Window& a, const Window& b, bool ahead) { read(a, b, ahead); });
    }
  }

  // A thread must outlive its copies.
  __device__ void finish() const { cp_async::wait_all(); }

 private:
  static constexpr int kPrefetchedK = 128;
  static constexpr int kInFlight = T::kPolicy.reads_in_flight;
  using LoaderA = UnalignedLoader<T::kA, kInFlight, RoundingOf<T::kKernel.a_type, RoundTiesToEven>>;
  using LoaderB = UnalignedLoader<T::kB, kInFlight, RoundingOf<T::kKernel.b_type, RoundTiesToEven>>;

  __device__ void copy(const Window& of_a, const Window& of_b, auto start_copies) const {
    pipeline_.producer_acquire();
    start_copies(a_, of_a, shared_ + pipeline_.offset());
    start_copies(b_, of_b, shared_ + pipeline_.offset() + params_.stages.b_start);
    pipeline_.full().arrive_after_copies();
  }

  __device__ void read(const Window& of_a, const Window& of_b, bool prefetch_next) const {
#pragma unroll 1
    for (int pass = 0; pass < max(LoaderA::kPasses, LoaderB::kPasses); ++pass) {
      const typename LoaderA::Pass a(a_.source, of_a, pass);
      const typename LoaderB::Pass b(b_.source, of_b, pass);
      if (prefetch_next) {  // Registers hold only one pass, so L2 must hide memory's latency.
        a.prefetch_next_k_tile();
        b.prefetch_next_k_tile();
      }
      // Placed here, it keeps the compiler from waiting for A's reads before it starts B's.
      pipeline_.producer_acquire();
      a.store(shared_ + pipeline_.offset());
      b.store(shared_ + pipeline_.offset() + params_.stages.b_start);
    }
    pipeline_.full().arrive();
  }

  const Params& params_;
  uint32_t shared_;
  Pipeline<T> pipeline_;
  LoaderA a_;
  LoaderB b_;
};

}  // namespace tilewright::wgmma
