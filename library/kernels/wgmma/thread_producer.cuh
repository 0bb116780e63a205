// The producer of the `unaligned` variant: a warpgroup's threads load the stages.
#pragma once

#include "kernels/wgmma/ring.cuh"
#include "kernels/wgmma/thread_loads.cuh"
#include "kernels/wgmma/traits.cuh"

namespace tilewright::wgmma {

template <class T>
class ThreadProducer {
 public:
  __device__ ThreadProducer(const Params& params, uint32_t shared, int /*warp*/)
      : params_(params), shared_(shared), ring_(params.stages, shared) {}

  static __device__ Corner job_at(const Corner& tile) { return tile; }

  static __device__ bool loads_constants() { return false; }

  // Safe while the previous kernel still writes: L2 sees all writes, so it is never stale.
  __device__ void warm_caches(const Work& first, const Corner& corner) const {
    const Position end = corner.at + T::room_of(params_, corner, 0);
    const int k = first.first_step * T::kTileK;
    const int k_end = lesser(k + lesser(first.steps * T::kTileK, +kEarlyDepth), params_.k);
    // An array of pointers may be among what it writes.
    if (params_.a_source.bytes.addresses || params_.b_source.bytes.addresses) return;
    if (first.steps == 0) return;
    prefetch_window<T::kA>(params_.a_source, {corner.at.m, end.m, k, k_end, corner.batch});
    prefetch_window<T::kB>(params_.b_source, {corner.at.n, end.n, k, k_end, corner.batch});
  }

  __device__ void load(const Work& work, const Corner& corner) {
    const Position end = corner.at + T::room_of(params_, corner, 0);
    a_ = params_.a_source.of_batch(corner.batch);
    b_ = params_.b_source.of_batch(corner.batch);
    const auto for_each_step = [&](auto load_step) {
#pragma unroll 1
      for (int step = 0; step < work.steps; ++step, ring_.advance()) {
        const int k = (work.first_step + step) * T::kTileK;
        // A prefetch of a partial step could stray beyond the operand.
        const bool prefetch = step + 1 < work.steps && params_.k - k >= 2 * T::kTileK;
        load_step(Window{corner.at.m, end.m, k, params_.k, corner.batch},
                  Window{corner.at.n, end.n, k, params_.k, corner.batch}, prefetch);
      }
    };
    if (!kIsTf32 && params_.lines_are_words) {
      for_each_step([&](const Window& a, const Window& b, bool) { copy(a, b); });
    } else {
      for_each_step([&](const Window& a, const Window& b, bool prefetch) { read(a, b, prefetch); });
    }
  }

  // A thread must outlive its copies.
  __device__ void finish() const { asm volatile("cp.async.wait_all;" ::: "memory"); }

 private:
  static constexpr int kEarlyDepth = 128;
  static constexpr bool kIsTf32 = T::kKernel.a_type == TW_TF32;  // Only registers can round it.

  __device__ void copy(const Window& a, const Window& b) const {
    ring_.await_empty();
    start_word_copies<T::kA>(a_, a, shared_ + ring_.offset());
    start_word_copies<T::kB>(b_, b, shared_ + ring_.offset() + params_.stages.b_start);
    ring_.full().arrive_after_copies();
  }

  __device__ void read(const Window& of_a, const Window& of_b, bool prefetch) const {
    using ReadsOfA = Reads<T::kA, T::kPolicy.reads_in_flight>;
    using ReadsOfB = Reads<T::kB, T::kPolicy.reads_in_flight>;
#pragma unroll 1
    for (int round = 0; round < max(ReadsOfA::kRounds, ReadsOfB::kRounds); ++round) {
      const ReadsOfA a(a_, of_a, round);
      const ReadsOfB b(b_, of_b, round);
      if (prefetch) {  // Registers hold one round, so the cache must hide memory's latency.
        a.prefetch_next_step();
        b.prefetch_next_step();
      }
      ring_.await_empty();  // Here, it keeps the compiler from waiting for A before it reads B.
      a.template deposit<kIsTf32>(shared_ + ring_.offset());
      b.template deposit<kIsTf32>(shared_ + ring_.offset() + params_.stages.b_start);
    }
    ring_.full().arrive();
  }

  const Params& params_;
  uint32_t shared_;
  Ring<T> ring_;
  Source a_;  // Of the batch that is being loaded.
  Source b_;
};

}  // namespace tilewright::wgmma
