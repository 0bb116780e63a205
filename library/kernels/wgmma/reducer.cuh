// Brings the slices of a split tile together, for one consumer.
#pragma once

#include "kernels/partial_sums.cuh"
#include "kernels/this_thread.cuh"
#include "kernels/wgmma/barriers.cuh"
#include "kernels/wgmma/traits.cuh"

namespace tilewright::wgmma {

template <class T>
class Reducer {
 public:
  using Sums = typename T::Sums;

  __device__ Reducer(const Params& params, uint32_t shared, int consumer)
      : params_(params), shared_(shared), team_{consumer, params} {}

  // Whether slices meet in the rings of a cluster. The producer must then call lend_ring().
  static __device__ bool uses_ring(const Params& params) {
    return T::kPolicy.splits_in_cluster && params.schedule.split() == TW_SPLIT_CLUSTER;
  }

  // Producer: loads no more until the whole cluster has written and read its sums.
  static __device__ void lend_ring() {
    cluster_arrive_relaxed();
    cluster_wait();
    cluster_arrive_relaxed();
    cluster_wait();
    fence_before_async_proxy();  // Here, because a reader's would not cover another block's ring.
  }

  static __device__ bool is_split(const Work& work) { return !T::kGrouped && work.slice.count > 1; }

  // Returns the chunks of `sums` that now hold the whole of k, and are this consumer's to store.
  __device__ ChunkSet reduce(const Work& work, Sums& sums) {
    if (uses_ring(params_)) return meet_in_cluster(work.slice, sums);
    if (params_.schedule.split() == TW_SPLIT_PARALLEL) {
      write_for_second_kernel(work, sums);
      return all_if(false);
    }
    return all_if(meet_in_memory(params_.partials, work.slice, team_, sums));
  }

  // The block's shared memory must outlive its neighbours' reads.
  __device__ void finish() const {
    if (lending_ != 0) cluster_wait();
  }

 private:
  static constexpr ChunkSet all_if(bool all) { return {all ? 0 : T::kChunks, 1}; }

  using Memory = Spill<typename T::Sum, T::kSums, kGroupThreads>;

  struct Team {
    static constexpr int kThreads = kGroupThreads;
    int consumer;
    const Params& params;

    [[nodiscard]] __device__ int count() const {
      return T::cluster(params).blocks() * T::kConsumers;
    }
    [[nodiscard]] __device__ int index() const {
      return T::cluster(params).rank_of(blockIdx.x) * T::kConsumers + consumer;
    }
    static __device__ uint32_t thread() { return this_thread() % kGroupThreads; }
    __device__ bool any(bool mine) const { return any_in_warpgroup(consumer, mine); }
  };

  // Each block adds up some of the chunks, reading the others' sums from their shared memory.
  __device__ ChunkSet meet_in_cluster(const Slice& slice, Sums& sums) {
    auto* mine = static_cast<typename Memory::Vector*>(__cvta_shared_to_generic(shared_)) +
                 team_.consumer * Memory::kVectors + Team::thread();
    finish();
    sync_consumers(T::kConsumers);  // The others may still be multiplying from the ring.
    Memory::write(mine, sums);
    cluster_arrive();
    cluster_wait();

    const ChunkSet owned{static_cast<int>((slice.index + team_.consumer) % slice.count),
                         static_cast<int>(slice.count)};
    int next = owned.first;
#pragma unroll
    for (int chunk = 0; chunk < T::kChunks; ++chunk) {
      if (next > chunk) continue;
      next += owned.stride;
#pragma unroll
      for (int product = 0; product < T::kProducts; ++product) {
        add_chunk(mine, slice.count, T::first_sum_of(chunk, product), sums);
      }
    }
    cluster_arrive();
    lending_ = 1;
    return owned;
  }

  static __device__ void add_chunk(const typename Memory::Vector* mine, uint32_t blocks, int begin,
                                   Sums& sums) {
    constexpr int kUnroll = T::kChunkSums <= 16 ? 4 : 1;  // To have several reads in flight.
#pragma unroll
    for (int i = 0; i < T::kChunkSums; ++i) sums[begin + i] = 0;
#pragma unroll kUnroll
    for (uint32_t rank = 0; rank < blocks; ++rank) {
      Memory::add(in_block(mine, rank), sums, begin, begin + T::kChunkSums);
    }
  }

  __device__ void write_for_second_kernel(const Work& work, const Sums& sums) const {
    const Corner tile = T::corner_of(params_, work);
    const Position mine = T::in_d(place_of_sum(Team::thread(), 0));
    const Position first = tile.at + T::part_of(team_.consumer) + mine;
    const Position room = T::room_of(params_, tile, team_.consumer);
    const Position left{room.m - mine.m, room.n - mine.n};
    const int64_t ld = params_.partials.sums.ld;
    // The runs share the code of their stores, whose addresses would not all fit the registers.
    constexpr int kRun = T::kShortRun;
    constexpr int kRunsOfProduct = T::kResults / kRun;
#pragma unroll 1
    for (int run = 0; run < T::kSums / kRun; ++run) {
      const Position start = T::in_d(T::place_of_result(run % kRunsOfProduct * kRun));
      typename T::Sum values[kRun];
      with_constant<T::kSums / kRun>(run, [&](auto constant) {
#pragma unroll
        for (int i = 0; i < kRun; ++i) {
          values[i] = sums[T::sum_of_result(constant * kRun + i)];
          pin(values[i]);  // Or the choice becomes an index, into local memory.
        }
      });
      auto* to = partial_at<typename T::Sum>(params_.partials, work, first + start) +
                 run / kRunsOfProduct * (ld / 2);
#pragma unroll
      for (int i = 0; i < kRun; ++i) {
        const Position place = T::in_d(place_of_sum(0, i));
        if (place.m < left.m - start.m && place.n < left.n - start.n) {
          to[place.n * ld + place.m] = values[i];
        }
      }
    }
  }

  const Params& params_;
  uint32_t shared_;
  Team team_;
  int lending_ = 0;  // Whether neighbours may be reading the ring. A bool would not be uniform.
};

}  // namespace tilewright::wgmma
