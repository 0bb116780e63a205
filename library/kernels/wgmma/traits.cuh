// A kernel's description, in the terms that its parts use.
#pragma once

#include <type_traits>

#include "kernels/elements.cuh"
#include "kernels/wgmma/layout.hpp"
#include "kernels/wgmma/params.hpp"
#include "kernels/with_constant.cuh"

namespace tilewright::wgmma {

// Where a block's tile, or a part of it, lies in D.
struct Corner {
  Position at;
  int batch;  // Or group.
  int end_n;  // Of the tile's tokens. Only in a grouped kernel.

  constexpr Corner operator+(Position offset) const { return {at + offset, batch, end_n}; }
};

// Every `stride`th chunk of a consumer's sums, from `first`.
struct ChunkSet {
  int first;
  int stride;
};

// A kernel's instructions, which differ only in their columns.
template <class... Instruction>
struct WidestFirst {};

template <class Config>
struct Traits {
  static constexpr tw_kernel kKernel = Config::kKernel;
  static constexpr Policy kPolicy = Config::kPolicy;
  using Instructions = typename Config::Instructions;
  using Result = Element<kKernel.d_type>;

  using Arithmetic = typename Config::Epilogue;
  static constexpr bool kHasEpilogue = !std::is_same_v<Arithmetic, epilogue::None>;
  static constexpr int kProducts = Arithmetic::kProducts;
  static constexpr bool kGrouped = kKernel.grouped != 0;
  static constexpr bool kBlockScaled = kKernel.arithmetic == TW_ARITHMETIC_BLOCKSCALE;
  using AllParams = std::conditional_t<kGrouped || kBlockScaled || kProducts == 2, LayerParams,
                                       std::conditional_t<kHasEpilogue, FusedParams, Params>>;

  // With a gate, the first half of a stage's rows of A are the other weights', and the rest its
  // own.
  static constexpr int kTileM = kKernel.tile.m;
  static constexpr int kTileN = kKernel.tile.n;
  static constexpr int kTileK = kKernel.tile.k;
  static constexpr int kMostStages = kPolicy.most_stages;
  static constexpr bool kUsesTma = kKernel.alignment >= 16;
  static constexpr int kOperandWarps = kUsesTma ? 2 : 4;
  static constexpr int kLoadingWarps = kOperandWarps + (kUsesTma && kBlockScaled ? 1 : 0);

  // Slabs have the instruction's rows and columns. These are D's, or under `swap` the reverse.
  static constexpr bool kSwap = kPolicy.swap;
  static constexpr Position in_d(Position in_slabs) {
    return kSwap ? Position{in_slabs.n, in_slabs.m} : in_slabs;
  }

  // Each consumer warpgroup sums a part of the tile: some slabs, one under another.
  static constexpr int kConsumers = kKernel.warps.m * kKernel.warps.n / 4;
  static constexpr int kConsumersM = (kSwap ? kKernel.warps.n : kKernel.warps.m) / 4;
  static constexpr int kSlabs = (kSwap ? kTileN : kTileM) / (kConsumersM * kMmaM);
  static constexpr int kSlabN = kSwap ? kKernel.instruction.m : kKernel.instruction.n;
  static constexpr int kSlabSums = kMmaM * kSlabN / kGroupThreads;
  static constexpr int kSums = kSlabs * kSlabSums;
  using Sum = SumOf<kKernel.accumulator>;
  using Sums = Sum[kSums];

  // A gate has the second half of a consumer's slabs or, under `swap`, of each slab's columns. So a
  // thread has both sums of an element.
  static constexpr int kResultSlabs = kSwap ? kSlabs : kSlabs / kProducts;
  static constexpr int kResultColumns = kSwap ? kSlabN / kProducts : kSlabN;

  // In a stage, from the consumer's part.
  static constexpr int first_row_of(int slab) {
    return slab % kResultSlabs * kMmaM + slab / kResultSlabs * (kTileM / 2);
  }

  // Results leave in chunks: some columns of one slab.
  static constexpr int kChunkM = kPolicy.chunk_m;
  static constexpr int kChunkN = kPolicy.chunk_n;
  static constexpr int kChunkWidth = kSwap ? kChunkM : kChunkN;
  static constexpr int kChunksInSlab = kResultColumns / kChunkWidth;
  static constexpr int kChunks = kResultSlabs * kChunksInSlab;
  static constexpr int kChunkSums = kSums / kProducts / kChunks;

  static constexpr int first_sum_of(int chunk, int product = 0) {
    return chunk / kChunksInSlab * kSlabSums + chunk % kChunksInSlab * kChunkSums +
           product * (kSwap ? kSlabSums : kSums) / 2;
  }

  // Results are counted in the order of the chunks, and then again for a gate.
  static constexpr int kResults = kSums / kProducts;
  static constexpr int kShortRun = kChunkSums % 16 == 0 ? 16 : kChunkSums;  // Of results.

  static constexpr int sum_of_result(int result) {
    return first_sum_of(result % kResults / kChunkSums, result / kResults) + result % kChunkSums;
  }

  // Of the first thread's, among the instruction's rows and columns. It must be a multiple of 4.
  static constexpr Position place_of_result(uint32_t result) {
    constexpr uint32_t kInSlab = kResults / kResultSlabs;
    return {static_cast<int>(result / kInSlab * kMmaM), static_cast<int>(result % kInSlab * 2)};
  }

  // In D, from the consumer's part.
  static constexpr Position place_of_chunk(uint32_t chunk) {
    return in_d({static_cast<int>(chunk / kChunksInSlab * kMmaM),
                 static_cast<int>(chunk % kChunksInSlab * kChunkWidth)});
  }

  static constexpr int kInputBytes = sizeof(typename Element<kKernel.a_type>::Storage);
  static constexpr OperandTile kA{kTileM, kPolicy.depth, kInputBytes, kKernel.op_a != TW_OP_N,
                                  kPolicy.a_swizzle};
  static constexpr OperandTile kB{kTileN, kPolicy.depth, kInputBytes, kKernel.op_b == TW_OP_N,
                                  kPolicy.b_swizzle};

  // Shared memory holds the stages, two staging buffers for each consumer, the barriers, and the
  // queue of a grouped kernel.
  static constexpr int kChunkBytes = kChunkM * kChunkN * sizeof(typename Result::Storage);
  static constexpr int kStagingStart = kPolicy.pipeline_bytes;
  static constexpr int kRingBarriersStart = kStagingStart + 2 * kConsumers * kChunkBytes;
  static constexpr int kStagingBarriersStart = kRingBarriersStart + 2 * kMostStages * 8;
  static constexpr int kQueueStart = kStagingBarriersStart + 2 * kConsumers * 8;

  static_assert(kQueueStart + (kGrouped ? kQueueSlots * kQueueSlotBytes : 0) <=
                kKernel.shared_bytes);
  static_assert(kA.bytes() <= kPolicy.a_bytes && kB.bytes() <= kPolicy.b_bytes);
  static_assert(kKernel.stages * (kPolicy.a_bytes + kPolicy.b_bytes + kPolicy.scale_bytes) <=
                kStagingStart);
  static_assert((kPolicy.a_bytes | kPolicy.b_bytes | kPolicy.scale_bytes | kStagingStart |
                 kChunkBytes) %
                    kSwizzleRepeat ==
                0);
  static_assert(kProducts * kConsumers * kChunks * kChunkM * kChunkN == kTileM * kTileN);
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

  // The columns of a consumer's slabs that the plan uses.
  static constexpr bool kNarrows = kKernel.least_tile.m < kTileM || kKernel.least_tile.n < kTileN;
  static __device__ int slab_width(const Params& params) {
    return kNarrows ? params.width : kResultColumns;
  }

  // In D.
  static __device__ Position tile(const Params& params) {
    return {kNarrows && kSwap ? params.width : kTileM / kProducts,
            kNarrows && !kSwap ? params.width : kTileN};
  }

  // It may lie beyond D. The block still loads for its cluster, and its stores are clipped.
  static __device__ Corner corner_of(const Params& params, const Work& work) {
    const Position place = cluster(params).place_of(blockIdx.x, work.tile.cluster);
    return {{place.m * tile(params).m, place.n * tile(params).n}, work.tile.batch, 0};
  }

  static __device__ Corner corner_of(const Params& params, const GroupTile& of_group) {
    const Position place = cluster(params).place_of(blockIdx.x, {of_group.along_m, 0});
    return {{place.m * tile(params).m, of_group.tokens.begin}, of_group.group, of_group.tokens.end};
  }

  // Nothing is stored from here on.
  static __device__ Position end_of(const Params& params, const Corner& corner) {
    return {params.output.m, kGrouped ? corner.end_n : params.output.n};
  }

  // Where a consumer's part lies in the tile.
  static constexpr Position part_of(int consumer) {
    return in_d({consumer % kConsumersM * kResultSlabs * kMmaM, consumer / kConsumersM * kSlabN});
  }

  // The sides of what lies within both D and the plan's tile, from a consumer's part on.
  static __device__ Position room_of(const Params& params, const Corner& corner, int consumer) {
    const Position part = part_of(consumer);
    const Position end = end_of(params, corner);
    return {lesser(end.m - corner.at.m, tile(params).m) - part.m,
            lesser(end.n - corner.at.n, tile(params).n) - part.n};
  }
};

}  // namespace tilewright::wgmma
