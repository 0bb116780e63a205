// The protocol between a producer and its consumers. It runs on from one tile to the next.
#pragma once

#include "kernels/wgmma/barriers.cuh"
#include "kernels/wgmma/layout.hpp"
#include "kernels/wgmma/params.hpp"

namespace tilewright::wgmma {

// One thread's place in the ring. Each stage has a barrier for "full" and one for "empty".
template <class T>
class Ring {
 public:
  __device__ Ring(const Stages& stages, uint32_t shared) : stages_(stages), shared_(shared) {}

  static __device__ void init_barriers(uint32_t shared, int blocks) {
    const Stages any{};
    const Ring ring(any, shared);
#pragma unroll
    for (int stage = 0; stage < T::kMostStages; ++stage) {
      // TMA arrives once for each operand, and threads that load arrive each for itself.
      ring.full(stage).init(T::kUsesTma ? 2 + (T::kBlockScaled ? 32 : 0) : kGroupThreads);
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
  // cluster when the warp has finished with a stage.
  __device__ void join(int blocks) {
    const auto lane = static_cast<int>(threadIdx.x % 32);
    if (lane < blocks) first_to_tell_ = blocks == 1 ? empty(0) : empty(0).in_block(lane);
  }

  // Consumer: wgmma has begun to read the stage.
  __device__ void hold_and_advance() {
    held_ = first_to_tell_.address == 0 ? Barrier{} : Barrier{first_to_tell_.address + 8 * stage_};
    advance();
  }

  // Consumer: this warp has finished reading the stage that it holds, if any.
  __device__ void release_held() {
    // An arrival follows only its own lane's reads, unless the warp meets first.
    if constexpr (T::kBlockScaled || T::kPolicy.rows_in_registers) __syncwarp();
    if (held_.address != 0) held_.arrive_in_cluster();
    held_ = {};
  }

 private:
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
