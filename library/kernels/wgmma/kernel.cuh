// The Hopper GEMM: persistent blocks, in which a producer feeds consumer warpgroups through a ring.
#pragma once

#include <type_traits>

#include "kernels/dependent_launch.cuh"
#include "kernels/wgmma/consumer.cuh"
#include "kernels/wgmma/epilogue.cuh"
#include "kernels/wgmma/reducer.cuh"
#include "kernels/wgmma/set_up.cuh"
#include "kernels/wgmma/thread_producer.cuh"
#include "kernels/wgmma/tma_producer.cuh"

namespace tilewright::wgmma {

template <class Config>
class Kernel {
 public:
  using Params = typename Traits<Config>::AllParams;

  // Left to itself, the compiler may make a large kernel a call, which serialises wgmma. With
  // consume() inlined late, nvcc 13 never finishes some kernels.
  static __device__ __forceinline__ void run(const Params& params) {
    extern __shared__ __align__(1024) unsigned char wgmma_shared[];
    // Shuffles show the compiler that a warp agrees, so it can use uniform registers. They also
    // keep it from deriving these again in every step, from slow special registers.
    const auto shared =
        __shfl_sync(~0U, static_cast<uint32_t>(__cvta_generic_to_shared(wgmma_shared)), 0);
    const int warp = __shfl_sync(~0U, static_cast<int>(threadIdx.x / 32), 0);

    if (warp < 4) {
      if constexpr (kProducerRegisters != 0) {
        asm volatile("setmaxnreg.dec.sync.aligned.u32 %0;" ::"n"(kProducerRegisters));
      }
      Start::begin(shared, T::cluster(params), false);
      produce(params, shared, warp);
    } else {
      Start::begin(shared, T::cluster(params), warp == 4);
      if constexpr (kProducerRegisters != 0) {
        asm volatile("setmaxnreg.inc.sync.aligned.u32 %0;" ::"n"(kConsumerRegisters));
      }
      consume(params, shared, warp - 4);
    }
  }

 private:
  using T = Traits<Config>;
  using Start = SetUp<T>;
  static constexpr int kProducerRegisters = T::kPolicy.producer_registers;
  static constexpr int kConsumerRegisters = T::kPolicy.consumer_registers;

  // `begin(work, prepared)` may wait for the previous kernel, so it comes as late as can be.
  template <class Prepare, class Begin, class Visit>
  static __device__ __forceinline__ void for_each_work(const Params& params, uint32_t shared,
                                                       Prepare prepare, Begin begin, Visit visit) {
    if constexpr (T::kGrouped) {
      begin(Work{}, prepare(Corner{}));
      const Work whole{{}, 0, ceil_div(params.k, T::kTileK), {0, 0, 1, 0}};
#pragma unroll 1
      for (TileQueue<T> queue(shared);;) {
        const GroupTile tile = queue.take();
        if (tile.tokens.begin == tile.tokens.end) return;
        visit(whole, prepare(T::corner_of(params, tile)));
      }
    } else {
      const Schedule& schedule = params.schedule;
      const uint32_t first = T::cluster(params).index_of(blockIdx.x);
#pragma unroll 1
      for (uint32_t i = first; i < schedule.size(); i += T::cluster(params).index_of(gridDim.x)) {
        const Work work = schedule[i];
        const auto prepared = prepare(T::corner_of(params, work));
        if (i == first) begin(work, prepared);
        if (work.steps > 0) visit(work, prepared);
      }
    }
  }

  // With TMA, the first two warps load A and B. Some variants have work for the other two.
  static __device__ void produce(const Params& params, uint32_t shared, int warp) {
    if constexpr (T::kGrouped) {
      if (warp == 2) {
        Start::template end_in_producer<Job::kTiles>(T::cluster(params).blocks());
        await_previous_kernel();
        return TileQueue<T>(shared).fill(params);
      }
    }
    if constexpr (T::kBlockScaled) {
      if (warp == 3) return load<ScaleProducer<T>, Job::kScales>(params, shared, warp);
    }
    load<std::conditional_t<T::kUsesTma, TmaProducer<T>, ThreadProducer<T>>>(params, shared, warp);
  }

  template <class Producer, Job kJob = Job::kOperands>
  static __device__ void load(const Params& params, uint32_t shared, int warp) {
    Producer producer(params, shared, warp);
    const auto prepare = [&](const Corner& tile) { return producer.job_at(tile); };
    const auto begin = [&](const Work& work, const auto& job) {
      if constexpr (std::is_same_v<Producer, TmaProducer<T>>) {
        if (warp >= 2) {  // A spare warp does not delay the first loads.
          producer.warm_caches(work, job);
          Start::leave(T::cluster(params).blocks());
        }
      } else {
        producer.warm_caches(work, job);
      }
      Start::template end_in_producer<kJob>(T::cluster(params).blocks());
      if (!producer.loads_constants()) await_previous_kernel();
    };
    // Only after the last load: blocks that start early crowd onto the SMs that we leave idle,
    // which cost 11% when 80 blocks streamed weights.
    const auto validate = [] {
      await_previous_kernel();
      admit_next_kernel();
    };
    for_each_work(params, shared, prepare, begin, [&](const Work& work, const auto& job) {
      producer.load(work, job);
      if (Reducer<T>::uses_ring(params)) {
        validate();  // Such a block seldom has a second tile.
        Reducer<T>::lend_ring();
      }
    });
    validate();
    producer.finish();
  }

  static __device__ __forceinline__ void consume(const Params& params, uint32_t shared, int warp) {
    const int blocks = T::cluster(params).blocks();
    Consumer<T> consumer(params.stages, shared, warp / 4, blocks);
    Reducer<T> reducer(params, shared, warp / 4);
    Epilogue<T> epilogue(params, shared, warp);
    typename T::Sums sums = {};
    const auto prepare = [](const Corner& tile) { return tile; };
    const auto begin = [&](const Work&, const Corner&) {
      epilogue.prefetch_maps();
      Start::end_in_consumer(blocks);
      await_previous_kernel();
    };
    for_each_work(params, shared, prepare, begin,
                  [&](const Work& work, const Corner& tile) __attribute__((always_inline)) {
                    const Position room = T::room_of(params, tile, warp / 4);
                    epilogue.begin(tile, work.steps);
                    consumer.multiply(
                        work.steps, room, sums,
                        [&](int left) { return epilogue.quiet_steps(work.steps, left); },
                        [&](int left) { epilogue.overlap(tile, work.steps, left); },
                        [&] { epilogue.anticipate(tile); });
                    ChunkSet stored{0, 1};
                    if (Reducer<T>::is_split(work)) {
                      stored = reducer.reduce(work, sums);
                      epilogue.anticipate(tile);
                    }
                    epilogue.consume(tile, room, sums, stored);
                  });
    epilogue.finish();
    reducer.finish();
  }
};

}  // namespace tilewright::wgmma
