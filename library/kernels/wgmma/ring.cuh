// The protocol between a producer and its consumers. It runs on from one tile to the next.
#pragma once

#include "kernels/wgmma/barriers.cuh"
#include "kernels/wgmma/cluster.hpp"
#include "kernels/wgmma/layout.hpp"
#include "kernels/wgmma/params.hpp"

namespace tilewright::wgmma {

// One thread's place in the ring. Each stage has a barrier for "full" and one for "empty".
template <class T>
class Ring {
 public:
  __device__ Ring(const Stages& stages, uint32_t shared) : stages_(stages), shared_(shared) {}

  static __device__ void init_barriers(uint32_t shared, const Cluster& cluster) {
    const int blocks = cluster.blocks();
    const int others = (T::kBlockScaled ? 32 : 0) + (cluster.has_diagonals() ? blocks : 0);
    const Stages any{};
    const Ring ring(any, shared);
#pragma unroll
    for (int stage = 0; stage < T::kMostStages; ++stage) {
      // TMA arrives once for each operand, and threads that load arrive each for itself.
      ring.full(stage).init(T::kUsesTma ? 2 + others : kGroupThreads);
      // A producer writes into its neighbours' stages too, so it waits for all their warps.
      ring.empty(stage).init(4 * T::kConsumers * blocks);
    }
  }

  // From the first stage to the current one.
  [[nodiscard]] __device__ uint32_t offset() const { return stage_ * stages_.bytes; }

  __device__ void advance() {
    if (++stage_ == stages_.count) {
      stage_ = 0;
      lap_ ^= 1;
      first_lap_ = false;
    }
  }

  // Producer: waits until the stage is free.
  __device__ void await_empty() const {
    // If all blocks asked for a whole ring at once, those that start late would wait a microsecond
    // for their first stage. Small tiles need all their stages in flight, and large ones do not.
    constexpr bool kStartsSlowly = T::kTileM * T::kTileN > 128 * 128;
    constexpr int kFirstRequests = 2;
    const bool holds_back = kStartsSlowly && first_lap_ && stage_ >= kFirstRequests;
    (holds_back ? full(stage_ - kFirstRequests) : empty(stage_)).wait(holds_back ? 0 : lap_ ^ 1);
    // Threads read what TMA will overwrite.
    if constexpr (T::kUsesTma && T::kPolicy.rows_in_registers) fence_before_async_proxy();
  }

  // Producer: one warp of a cluster with diagonals calls this first, and announce() for each stage.
  __device__ void join_diagonals(int blocks) {
    if (lane() < blocks) first_to_tell_ = full(0).in_block(lane());
  }

  // Producer: no block may arrive for a phase of our "empty" before we have seen the last one end.
  // Our loads hold back those that share them, and this holds back the others.
  __device__ void announce() const {
    if (first_to_tell_.address != 0) to_tell().arrive_in_cluster();
  }

  // Producer: the barrier to tell once the stage is loaded.
  [[nodiscard]] __device__ Barrier full() const { return full(stage_); }

  // Producer: keeps the block alive while neighbours may still arrive at its barriers.
  __device__ void drain() {
#pragma unroll 1
    for (int i = 0; i < stages_.count; ++i, advance()) empty(stage_).wait(lap_ ^ 1);
  }

  // Consumer: waits until the stage has been loaded.
  __device__ void await_full() const {
    full(stage_).wait(lap_);
    // Threads wrote what wgmma will read. They cannot fence: their copies end after they move on.
    if constexpr (!T::kUsesTma) fence_before_async_proxy();
  }

  // Consumer: call it before the first stage. Each of a warp's first lanes tells one block of the
  // cluster when the warp has finished with a stage, and the very first tells its own.
  __device__ void join(int blocks) {
    if (lane() == 0) {
      first_to_tell_ = empty(0);
    } else if (lane() < blocks) {
      first_to_tell_ = empty(0).in_block((blockIdx.x + lane()) & (blocks - 1));
    }
  }

  // Consumer: wgmma has begun to read the stage.
  __device__ void hold_and_advance() {
    held_ = first_to_tell_.address == 0 ? Barrier{} : to_tell();
    advance();
  }

  // Consumer: this warp has finished reading the stage that it holds, if any.
  __device__ void release_held() {
    // wgmma's reads have ended, but those of threads must be released, and by the whole warp.
    constexpr bool kThreadsRead = T::kBlockScaled || T::kPolicy.rows_in_registers;
    if constexpr (kThreadsRead) {
      __syncwarp();
      if (held_.address != 0 && lane() == 0) held_.arrive();
      if (lane() == 0) held_ = {};
    }
    if (held_.address != 0) {
      // Other blocks write such rows, but never our scales.
      if constexpr (T::kPolicy.rows_in_registers) fence_before_arrival();
      held_.arrive_in_cluster();
    }
    held_ = {};
  }

 private:
  static __device__ int lane() { return static_cast<int>(threadIdx.x % 32); }

  // Of the current stage, for a lane that tells a block.
  [[nodiscard]] __device__ Barrier to_tell() const { return {first_to_tell_.address + 8 * stage_}; }

  [[nodiscard]] __device__ Barrier full(int stage) const {
    return {shared_ + T::kRingBarriersStart + 8 * stage};
  }

  [[nodiscard]] __device__ Barrier empty(int stage) const { return full(T::kMostStages + stage); }

  const Stages& stages_;
  uint32_t shared_;
  int stage_ = 0;
  uint32_t lap_ = 0;
  bool first_lap_ = true;
  Barrier first_to_tell_{};
  Barrier held_{};
};

}  // namespace tilewright::wgmma
