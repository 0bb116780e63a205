// A Hopper kernel's description, in the terms that its parts use.
#pragma once

#include <type_traits>

#include "kernels/arch/compiler_hints.cuh"
#include "kernels/elements.cuh"
#include "kernels/scheduler/tile_scheduler.cuh"
#include "kernels/transform/transposed_fragments.cuh"
#include "kernels/wgmma/layout.hpp"
#include "kernels/wgmma/params.hpp"

namespace tilewright::wgmma {

// Every `stride`th of a consumer's subtiles, from `first`.
struct SubtileSet {
  int first;
  int stride;
};

// A kernel's instructions, which differ only in their columns.
template <class First, class... Narrower>
struct WidestFirst {
  using Widest = First;

  // Calls `visit` with the narrowest instruction that covers `columns`.
  template <class Visit>
  static __device__ void with_narrowest(int columns, Visit visit) {
    using Rest = WidestFirst<Narrower...>;
    if (columns > Rest::Widest::kWidth) return visit(Widest{});
    Rest::with_narrowest(columns, visit);
  }
};

template <class Only>
struct WidestFirst<Only> {
  using Widest = Only;

  template <class Visit>
  static __device__ void with_narrowest(int /*columns*/, Visit visit) {
    visit(Only{});
  }
};

template <class Config>
struct Traits {
  static constexpr tw_kernel kKernel = Config::kKernel;
  static constexpr Policy kPolicy = Config::kPolicy;
  using Instructions = typename Config::Instructions;
  using Scheduler = SchedulerOf<Traits>;
  using Transform = TransposedFragments<Traits>;
  using Result = Element<kKernel.d_type>;

  using Functor = typename Config::Epilogue;
  static constexpr bool kHasEpilogue = !std::is_same_v<Functor, epilogue::None>;
  static constexpr int kProducts = Functor::kProducts;
  static constexpr bool kGrouped = kKernel.grouped != 0;
  static constexpr bool kBlockScaled = kKernel.arithmetic == TW_ARITHMETIC_BLOCKSCALE;
  using KernelParams = std::conditional_t<kGrouped || kBlockScaled || kProducts == 2, LayerParams,
                                          std::conditional_t<kHasEpilogue, FusedParams, Params>>;

  // With a gate, the first half of a stage's rows of A are the weights', and the rest the gate's.
  static constexpr int kTileM = kKernel.tile.m;
  static constexpr int kTileN = kKernel.tile.n;
  static constexpr int kTileK = kKernel.tile.k;
  static constexpr int kMostStages = kPolicy.most_stages;
  static constexpr bool kUsesTma = kKernel.alignment >= 16;
  static constexpr int kOperandWarps = kUsesTma ? 2 : 4;
  static constexpr int kLoadingWarps = kOperandWarps + (kUsesTma && kBlockScaled ? 1 : 0);

  // An MMA tile is what one wgmma computes. Its rows and columns are D's or, under `swap`, the
  // reverse. in_d() converts either way.
  static constexpr bool kSwap = kPolicy.swap;
  static constexpr Position in_d(Position in_mma) {
    return kSwap ? Position{in_mma.n, in_mma.m} : in_mma;
  }

  // Each consumer warpgroup computes a part of the tile: some MMA tiles, one under another.
  static constexpr int kConsumers = kKernel.warps.m * kKernel.warps.n / 4;
  static constexpr int kConsumersM = (kSwap ? kKernel.warps.n : kKernel.warps.m) / 4;
  static constexpr int kMmaTiles = (kSwap ? kTileN : kTileM) / (kConsumersM * kMmaM);
  static constexpr int kMmaN = kSwap ? kKernel.instruction.m : kKernel.instruction.n;
  static constexpr int kMmaAccumulators = kMmaM * kMmaN / kGroupThreads;
  static constexpr int kAccumulators = kMmaTiles * kMmaAccumulators;
  using Accumulator = AccumulatorOf<kKernel.accumulator>;
  using Accumulators = Accumulator[kAccumulators];

  // A gate has the second half of a consumer's MMA tiles or, under `swap`, of each one's columns.
  // So a thread has both accumulators of an element.
  static constexpr int kResultMmaTiles = kSwap ? kMmaTiles : kMmaTiles / kProducts;
  static constexpr int kResultColumns = kSwap ? kMmaN / kProducts : kMmaN;

  // Of an MMA tile's operand in a stage, counted from the consumer's part.
  static constexpr int first_row_of(int mma_tile) {
    return mma_tile % kResultMmaTiles * kMmaM + mma_tile / kResultMmaTiles * (kTileM / 2);
  }

  // Results leave in epilogue subtiles: some columns of one MMA tile.
  static constexpr int kSubtileM = kPolicy.subtile_m;
  static constexpr int kSubtileN = kPolicy.subtile_n;
  static constexpr int kSubtileWidth = kSwap ? kSubtileM : kSubtileN;
  static constexpr int kSubtilesPerMma = kResultColumns / kSubtileWidth;
  static constexpr int kSubtiles = kResultMmaTiles * kSubtilesPerMma;
  static constexpr int kSubtileSize = kAccumulators / kProducts / kSubtiles;

  static constexpr int first_accumulator_of(int subtile, int product = 0) {
    return subtile / kSubtilesPerMma * kMmaAccumulators + subtile % kSubtilesPerMma * kSubtileSize +
           product * (kSwap ? kMmaAccumulators : kAccumulators) / 2;
  }

  // Results are counted in the order of the subtiles, and then again for a gate.
  static constexpr int kResults = kAccumulators / kProducts;
  static constexpr int kVectorSize = kSubtileSize % 16 == 0 ? 16 : kSubtileSize;

  static constexpr int accumulator_of_result(int result) {
    return first_accumulator_of(result % kResults / kSubtileSize, result / kResults) +
           result % kSubtileSize;
  }

  // Where thread 0 has that result, in the instruction's rows and columns. It is a multiple of 4.
  static constexpr Position place_of_result(uint32_t result) {
    constexpr uint32_t kPerMma = kResults / kResultMmaTiles;
    return {static_cast<int>(result / kPerMma * kMmaM), static_cast<int>(result % kPerMma * 2)};
  }

  // In D, from the consumer's part.
  static constexpr Position place_of_subtile(uint32_t subtile) {
    return in_d({static_cast<int>(subtile / kSubtilesPerMma * kMmaM),
                 static_cast<int>(subtile % kSubtilesPerMma * kSubtileWidth)});
  }

  static constexpr OperandTile kA = tile_of_a(kKernel, kPolicy, Element<kKernel.a_type>::kBits);
  static constexpr OperandTile kB = tile_of_b(kKernel, kPolicy, Element<kKernel.b_type>::kBits);
  static constexpr OperandTile kRowOperand = kSwap ? kB : kA;
  static constexpr OperandTile kColumnOperand = kSwap ? kA : kB;

  // wgmma takes 32 bytes of k, and always reads this operand as it lies in shared memory.
  static constexpr int kInstructionK = 32 / kColumnOperand.element_bytes;

  // Shared memory holds the stages, two staging buffers for each consumer, the barriers, and a
  // grouped kernel's tile queue.
  static constexpr int kSubtileBytes = kSubtileM * kSubtileN * sizeof(typename Result::Storage);
  static constexpr int kStagingStart = kPolicy.pipeline_bytes;
  static constexpr int kPipelineBarriersStart = kStagingStart + 2 * kConsumers * kSubtileBytes;
  static constexpr int kStagingBarriersStart = kPipelineBarriersStart + 2 * kMostStages * 8;
  static constexpr int kQueueStart = kStagingBarriersStart + 2 * kConsumers * 8;

  static_assert(kQueueStart + (kGrouped ? kQueueSlots * kQueueSlotBytes : 0) <=
                kKernel.shared_bytes);
  static_assert(kA.bytes() <= kPolicy.a_bytes && kB.bytes() <= kPolicy.b_bytes);
  static_assert(kKernel.stages * (kPolicy.a_bytes + kPolicy.b_bytes + kPolicy.scale_bytes) <=
                kStagingStart);
  static_assert((kPolicy.a_bytes | kPolicy.b_bytes | kPolicy.scale_bytes | kStagingStart |
                 kSubtileBytes) %
                    kSwizzleRepeat ==
                0);
  static_assert(kProducts * kConsumers * kSubtiles * kSubtileM * kSubtileN == kTileM * kTileN);
  static_assert((kConsumers + 1) * kGroupThreads == kKernel.threads);
  static_assert(kConsumers <= kMostTeams &&
                (kUsesTma || kKernel.most_cluster.m * kKernel.most_cluster.n == 1));
  static_assert(!kPolicy.splits_in_cluster || 4 * kTileM * kTileN <= kStagingStart);

  // A cluster that the kernel's name gives is a constant. Otherwise the plan chooses one.
  static __device__ Cluster cluster(const Params& params) {
    constexpr Cluster kOwn{kKernel.cluster.m, kKernel.cluster.n};
    constexpr bool kIsFixed = kKernel.most_cluster.m * kKernel.most_cluster.n == kOwn.blocks();
    return kIsFixed ? kOwn : params.cluster;
  }

  // Whether a plan may narrow the tile, and the columns of an MMA tile that it then uses.
  static constexpr bool kNarrows = kKernel.least_tile.m < kTileM || kKernel.least_tile.n < kTileN;
  static __device__ int mma_width(const Params& params) {
    return kNarrows ? params.width : kResultColumns;
  }

  // The plan's tile, in D.
  static __device__ Position tile(const Params& params) {
    return {kNarrows && kSwap ? params.width : kTileM / kProducts,
            kNarrows && !kSwap ? params.width : kTileN};
  }

  // Where this block's tile starts in D, given the place of its cluster's tile.
  static __device__ Position origin_of(const Params& params, Position cluster_tile) {
    const Position place = cluster(params).place_of(blockIdx.x, cluster_tile);
    return {place.m * tile(params).m, place.n * tile(params).n};
  }

  // Nothing is stored from here on.
  static __device__ Position end_of(const Params& params, const TileCoord& coord) {
    return {params.output.m, kGrouped ? coord.end_n : params.output.n};
  }

  // Where a consumer's part lies in the tile.
  static constexpr Position part_of(int consumer) {
    return in_d({consumer % kConsumersM * kResultMmaTiles * kMmaM, consumer / kConsumersM * kMmaN});
  }

  // The extent of what lies within both D and the plan's tile, from a consumer's part on.
  static __device__ Position extent_of(const Params& params, const TileCoord& coord, int consumer) {
    const Position part = part_of(consumer);
    const Position end = end_of(params, coord);
    return {lesser(end.m - coord.at.m, tile(params).m) - part.m,
            lesser(end.n - coord.at.n, tile(params).n) - part.n};
  }
};

}  // namespace tilewright::wgmma
