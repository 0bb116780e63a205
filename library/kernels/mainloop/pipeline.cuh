// The pipeline between Hopper's producer and its consumers. It runs on from one tile to the next.
#pragma once

#include "kernels/arch/barriers.cuh"
#include "kernels/wgmma/traits.cuh"

namespace tilewright::wgmma {

// One thread's state in the pipeline. Each stage has a "full" and an "empty" mbarrier.
template <class T>
class Pipeline {
 public:
  __device__ Pipeline(const Stages& stages, uint32_t shared) : stages_(stages), shared_(shared) {}

  static __device__ void init_barriers(uint32_t shared, const Cluster& cluster) {
    const int blocks = cluster.blocks();
    const int others = (T::kBlockScaled ? 32 : 0) + (cluster.has_diagonals() ? blocks : 0);
    const Stages any{};
    const Pipeline pipeline(any, shared);
#pragma unroll
    for (int stage = 0; stage < T::kMostStages; ++stage) {
      // TMA arrives once for each operand. Without TMA, every loading thread arrives.
      pipeline.full(stage).init(T::kUsesTma ? 2 + others : kGroupThreads);
      // A producer writes into its neighbours' stages too, so it waits for all their warps.
      pipeline.empty(stage).init(4 * T::kConsumers * blocks);
    }
  }

  // Bytes from the first stage to the current one.
  [[nodiscard]] __device__ uint32_t offset() const { return stage_ * stages_.bytes; }

  __device__ void advance() {
    if (++stage_ == stages_.count) {
      stage_ = 0;
      phase_ ^= 1;
      first_pass_ = false;
    }
  }

  // Producer: waits until the stage is free.
  __device__ void producer_acquire() const {
    // If all blocks requested all their stages at once, those that start late would wait a
    // microsecond for their first. Small tiles need every stage in flight, and large ones do not.
    constexpr bool kStartsSlowly = T::kTileM * T::kTileN > 128 * 128;
    constexpr int kFirstRequests = 2;
    const bool holds_back = kStartsSlowly && first_pass_ && stage_ >= kFirstRequests;
    (holds_back ? full(stage_ - kFirstRequests) : empty(stage_)).wait(holds_back ? 0 : phase_ ^ 1);
    // Consumers read with ordinary loads what TMA will now overwrite through the async proxy.
    if constexpr (T::kUsesTma && T::kPolicy.rows_in_registers) fence_before_async_proxy();
  }

  // Producer: in a cluster with diagonals, one warp calls this first, and signal_cluster() for each
  // stage.
  __device__ void join_diagonals(int blocks) {
    if (lane() < blocks) first_signalled_ = full(0).in_block(lane());
  }

  // Producer: PTX forbids another block to arrive at our "empty" before we have seen its last phase
  // end. Blocks that share our loads cannot run that far ahead. This arrival at every block's
  // "full" holds back the others.
  __device__ void signal_cluster() const {
    if (first_signalled_.address != 0) signalled().arrive_in_cluster();
  }

  // Producer: the barrier to signal once the stage is loaded.
  [[nodiscard]] __device__ Barrier full() const { return full(stage_); }

  // Producer: keeps the block alive while neighbours may still arrive at its barriers.
  __device__ void drain() {
#pragma unroll 1
    for (int i = 0; i < stages_.count; ++i, advance()) empty(stage_).wait(phase_ ^ 1);
  }

  // Consumer: waits until the stage has been loaded.
  __device__ void consumer_wait() const {
    full(stage_).wait(phase_);
    // Threads wrote what wgmma will read through the async proxy. They cannot fence it themselves,
    // because their copies end after they have moved on.
    if constexpr (!T::kUsesTma) fence_before_async_proxy();
  }

  // Consumer: call it before the first stage. When the warp has finished with a stage, each of its
  // first lanes signals one block of the cluster, and lane 0 signals its own.
  __device__ void join_as_consumer(int blocks) {
    if (lane() == 0) {
      first_signalled_ = empty(0);
    } else if (lane() < blocks) {
      // Cluster::rank_of() gives the same rank, but longer code for the set-up.
      first_signalled_ = empty(0).in_block((blockIdx.x + lane()) & (blocks - 1));
    }
  }

  // Consumer: wgmma has begun to read the stage. The next consumer_release() frees it.
  __device__ void hold_and_advance() {
    held_ = first_signalled_.address == 0 ? Barrier{} : signalled();
    advance();
  }

  // Consumer: this warp has finished reading the stage that it holds, if any.
  __device__ void consumer_release() {
    // wgmma's reads have ended. Ordinary loads must be ordered before the arrival, for every lane.
    constexpr bool kThreadsRead = T::kBlockScaled || T::kPolicy.rows_in_registers;
    if constexpr (kThreadsRead) {
      __syncwarp();
      if (held_.address != 0 && lane() == 0) held_.arrive();
      if (lane() == 0) held_ = {};
    }
    if (held_.address != 0) {
      // Other blocks multicast into the rows that we read, but never into our scales.
      if constexpr (T::kPolicy.rows_in_registers) fence_before_arrival();
      held_.arrive_in_cluster();
    }
    held_ = {};
  }

 private:
  static __device__ int lane() { return static_cast<int>(threadIdx.x % 32); }

  // The barrier of the current stage in the block that this lane signals.
  [[nodiscard]] __device__ Barrier signalled() const {
    return {first_signalled_.address + 8 * stage_};
  }

  [[nodiscard]] __device__ Barrier full(int stage) const {
    return {shared_ + T::kPipelineBarriersStart + 8 * stage};
  }

  [[nodiscard]] __device__ Barrier empty(int stage) const { return full(T::kMostStages + stage); }

  const Stages& stages_;
  uint32_t shared_;
  int stage_ = 0;
  uint32_t phase_ = 0;
  bool first_pass_ = true;
  Barrier first_signalled_{};
  Barrier held_{};
};

}  // namespace tilewright::wgmma
