// Hopper's split-K reduction, for one consumer: in a cluster's shared memory, or in global memory.
#pragma once

#include "kernels/arch/barriers.cuh"
#include "kernels/arch/memory.cuh"
#include "kernels/epilogue/split_k.cuh"
#include "kernels/wgmma/traits.cuh"

namespace tilewright::wgmma {

template <class T>
class SplitKReduction {
 public:
  using Accumulators = typename T::Accumulators;

  __device__ SplitKReduction(const Params& params, uint32_t shared, int consumer)
      : params_(params), shared_(shared), team_{consumer, params} {}

  // Whether a cluster reduces in its pipelines' stages. The producer must then call lend_stages().
  static __device__ bool reuses_stages(const Params& params) {
    return T::kPolicy.splits_in_cluster && params.schedule.split() == TW_SPLIT_CLUSTER;
  }

  // Producer: loads no more until the whole cluster has written its accumulators, and read them.
  static __device__ void lend_stages() {
    cluster_arrive_relaxed();
    cluster_wait();
    cluster_arrive_relaxed();
    cluster_wait();
    // The producer fences, because a reader's fence would not cover another block's stages.
    fence_before_async_proxy();
  }

  static __device__ bool is_split(const Work& work) {
    return T::Scheduler::kSplitsK && work.slice.count > 1;
  }
  // Returns the subtiles of `acc` that now hold the whole of k, which this consumer must store.
  __device__ SubtileSet reduce(const Work& work, Accumulators& acc) {
    if (reuses_stages(params_)) return reduce_in_cluster(work.slice, acc);
    if (params_.schedule.split() == TW_SPLIT_PARALLEL) {
      write_for_second_kernel(work, acc);
      return all_if(false);
    }
    return all_if(reduce_in_memory(params_.partials, work.slice, team_, acc));
  }

  // The block's shared memory must outlive its neighbours' reads.
  __device__ void finish() const {
    if (lending_ != 0) cluster_wait();
  }

 private:
  static constexpr SubtileSet all_if(bool all) { return {all ? 0 : T::kSubtiles, 1}; }

  using Memory = PartialTile<typename T::Accumulator, T::kAccumulators, kGroupThreads>;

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

  // Each block reduces some of the subtiles, and reads the others' through distributed shared
  // memory.
  __device__ SubtileSet reduce_in_cluster(const Slice& slice, Accumulators& acc) {
    auto* mine = in_shared<typename Memory::Vector>(shared_) + team_.consumer * Memory::kVectors +
                 Team::thread();
    finish();
    sync_consumers(T::kConsumers);  // The other consumers may still be reading the stages.
    Memory::write(mine, acc);
    cluster_arrive();
    cluster_wait();

    const SubtileSet owned{static_cast<int>((slice.index + team_.consumer) % slice.count),
                           static_cast<int>(slice.count)};
    int next = owned.first;
#pragma unroll
    for (int subtile = 0; subtile < T::kSubtiles; ++subtile) {
      if (next > subtile) continue;
      next += owned.stride;
#pragma unroll
      for (int product = 0; product < T::kProducts; ++product) {
        add_subtile(mine, slice.count, T::first_accumulator_of(subtile, product), acc);
      }
    }
    cluster_arrive();
    lending_ = 1;
    return owned;
  }

  static __device__ void add_subtile(const typename Memory::Vector* mine, uint32_t blocks,
                                     int begin, Accumulators& acc) {
    constexpr int kUnroll = T::kSubtileSize <= 16 ? 4 : 1;  // To have several reads in flight.
#pragma unroll
    for (int i = 0; i < T::kSubtileSize; ++i) acc[begin + i] = 0;
#pragma unroll kUnroll
    for (uint32_t rank = 0; rank < blocks; ++rank) {
      Memory::add(in_block(mine, rank), acc, begin, begin + T::kSubtileSize);
    }
  }

  __device__ void write_for_second_kernel(const Work& work, const Accumulators& acc) const {
    const TileCoord tile = {T::origin_of(params_, work.tile.cluster), work.tile.batch,
                            params_.output.n};
    const Position mine = T::in_d(place_of_accumulator(Team::thread(), 0));
    const Position first = tile.at + T::part_of(team_.consumer) + mine;
    const Position extent = T::extent_of(params_, tile, team_.consumer);
    const Position left{extent.m - mine.m, extent.n - mine.n};
    const int64_t ld = params_.partials.sums.ld;
    // The vectors share one copy of the stores, whose addresses would not all fit in registers.
    constexpr int kLength = T::kVectorSize;
    constexpr int kVectorsOfProduct = T::kResults / kLength;
#pragma unroll 1
    for (int vector = 0; vector < T::kAccumulators / kLength; ++vector) {
      const Position start = T::in_d(T::place_of_result(vector % kVectorsOfProduct * kLength));
      typename T::Accumulator values[kLength];
      with_constant<T::kAccumulators / kLength>(vector, [&](auto constant) {
#pragma unroll
        for (int i = 0; i < kLength; ++i) {
          values[i] = acc[T::accumulator_of_result(constant * kLength + i)];
          pin(values[i]);  // Otherwise the choice becomes an index into local memory.
        }
      });
      auto* to = partial_at<typename T::Accumulator>(params_.partials, work, first + start) +
                 vector / kVectorsOfProduct * (ld / 2);
#pragma unroll
      for (int i = 0; i < kLength; ++i) {
        const Position place = T::in_d(place_of_accumulator(0, i));
        if (place.m < left.m - start.m && place.n < left.n - start.n) {
          to[place.n * ld + place.m] = values[i];
        }
      }
    }
  }

  const Params& params_;
  uint32_t shared_;
  Team team_;
  int lending_ = 0;  // Whether other blocks may be reading the stages. A bool would not be uniform.
};

}  // namespace tilewright::wgmma
