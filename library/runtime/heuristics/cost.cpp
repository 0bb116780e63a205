#include "runtime/heuristics/cost.hpp"

#include <algorithm>

#include "runtime/heuristics/lanes.hpp"

namespace tilewright {
namespace {

// Fitted on an H100, as docs/selector.md describes. These are cycles.
constexpr float kLaunch = 1620;
constexpr float kClusterPlacement = 201;
constexpr float kLoneStart = 305;  // A cluster's blocks share it.
constexpr float kRepackLaunch = 2680;

// Cycles for a block's request to the cache, if all SMs make them.
constexpr float kPerCacheRead = 3.42;
constexpr float kPerFirstRead = 2.73;  // Of a kernel's first step.
constexpr float kPerRowOfZeros = 5.31;
constexpr float kPerCacheWrite = 0.0806;
constexpr float kPowerPerCacheRead = 0.25;

// A kernel sets itself up while the last one ends, but only on SMs that have room for it. These are
// the cycles that are lost otherwise.
constexpr float kWaitForRoom = 552;
constexpr float kRepackWaits = 3050;
constexpr float kSecondKernelWaits = 1770;

// The idle SMs that halve a helper kernel's wait.
constexpr float kIdleForHelper = 5.45;
constexpr float kIdlePerOutput = 0.00024;
constexpr float kIdlePerCopiedByte = 0.0000169;
constexpr float kMostIdleNeeded = 140;

// What it takes to add the parts of a split k. Bytes are those of partial sums.
constexpr float kInCluster = 1470;
constexpr float kInClusterPerSlice = 99.4;
constexpr float kInClusterPerByte = 0.116;
constexpr float kInClusterPerByteRead = 0.0229;
constexpr float kInMemory = 6300;
constexpr float kInMemoryPerByte = 0.0291;
constexpr float kInMemoryPerByteRead = 0.0577;
constexpr float kSecondKernel = 2370;
constexpr float kSecondKernelPerSlice = 1.39;
constexpr float kSecondKernelPerByteRead = 0.00102;

// Bytes that memory moves again for each line that is cut between two clusters.
constexpr float kCutCacheLine = 590;
constexpr float kCutSector = 1560;

// Factors of the memory's time.
constexpr float kStreamMisses = 0.0879;
constexpr float kShortReads = 0.0298;      // In runs of 128 bytes.
constexpr float kReadApart = 0.204;        // Of an operand whose tiles several clusters read.
constexpr float kStraddledSplit = 0.0708;  // Where a split's blocks read parts of one cache line.
constexpr float kStraddledReads = 26.8;    // Divided by a cluster's side.
constexpr float kLoneBlocks = 1.03;        // Outside clusters, they draw less from memory.
constexpr float kWrites = 0.471;           // The rest of D leaves the cache during the next kernel.
constexpr float kUnevenMemory = 0.146;     // Of the idle SMs, the share that spares no time.
constexpr float kCopy = 1;
constexpr float kCopyLeaving = 1.24;  // More, for what leaves the cache.

// Where an effect is at half its strength.
constexpr float kMergingReach = 6.87;  // Tiles that differ, for the merging of requests.
constexpr float kWriteReach = 12.5;    // D over the cache, for cut lines that leave too soon.
constexpr float kCopyReach = 0.38;  // A copy over the cache, for what has left before it is read.

// Factors of a block's time.
constexpr float kReadingC = 1.87;    // Of the time to store a tile.
constexpr float kCrowding = 1.05;    // Clusters that start early are spread unevenly.
constexpr float kUneven = 0.914;     // Of the idle SMs, the share that spares no time.
constexpr float kSlack = 0.318;      // Of the time that steps wait for loads, what a pause can use.
constexpr float kSlackSteps = 10.8;  // More steps than these add no slack.
constexpr float kLoadContention = 0.158;
constexpr float kMemoryContention = 0.23;

// Two things that run side by side hold each other up, the more so the closer their times are.
float side_by_side(float one, float other, float contention) {
  const auto [shorter, longer] = std::minmax(one, other);
  return longer + contention * shorter * shorter / longer;
}

// The operand that takes the longer to read, with the tiles' side along its rows.
struct Larger {
  Matrix matrix;
  int side;
  int blocks;       // Of a cluster, along that side.
  int64_t readers;  // Clusters that read each tile.

  // Whether neighbouring clusters read parts of the same cache lines.
  [[nodiscard]] bool straddles() const {
    return !matrix.row_major && matrix.aligned_to(kVectorBytes) &&
           !(matrix.aligned_to(kCacheLineBytes) &&
             matrix.bytes(side * blocks) % kCacheLineBytes == 0);
  }
};

Larger larger_operand(const Problem& problem, const Tiling& tiling) {
  return problem.m() >= problem.n()
             ? Larger{problem.a, tiling.tile.m, tiling.cluster.m, tiling.along_n}
             : Larger{problem.b.transposed(), tiling.tile.n, tiling.cluster.n, tiling.along_m};
}

float bytes_read(const Problem& problem, const Larger& larger, int depth) {
  const Matrix& matrix = larger.matrix;
  // Memory gives it faster in long runs.
  const int run = matrix.row_major ? depth : larger.side;
  const float shortness =
      run < matrix.ld ? 128 / real(std::max<int64_t>(matrix.bytes(run), 128)) : 0;
  // Clusters drift apart in k, so what two of them read may leave the cache between the two.
  const float again =
      kReadApart * (1 - 1 / real(larger.readers)) +
      (larger.straddles() ? kStraddledReads / real(larger.side * larger.blocks) : 0);
  const float read = real(problem.a.size_bytes() + problem.b.size_bytes()) +
                     again * real(matrix.size_bytes()) +
                     (problem.beta != 0 ? real(problem.d.size_bytes()) : 0);
  return read * (1 + kShortReads * shortness);
}

// Where two clusters write parts of one cache line, it may leave the cache between the two.
float bytes_written(const Matrix& d, const Tiling& tiling, const Device& device) {
  const auto cuts = [&](int unit) {
    return !d.aligned_to(unit) || d.bytes(tiling.tile.m * tiling.cluster.m) % unit != 0;
  };
  const float bytes = real(d.size_bytes());
  const float per_cut =
      cuts(kSectorBytes) ? kCutSector : (cuts(kCacheLineBytes) ? kCutCacheLine : 0);
  const float again = per_cut * real(tiling.along_m - 1) * real(d.columns * d.batches);
  return kWrites * bytes + again * bytes / (bytes + kWriteReach * real(device.cache_bytes));
}

// Whether a kernel on this share of the SMs leaves as many idle, rounding errors aside.
bool fits_twice(float busy) { return busy < 0.501F; }

// SMs come in pairs. Once some pairs hold two blocks, those set the tile_cost, nearly as if all
// did.
float unevenness(float busy) { return fits_twice(busy) ? 0 : 1 - busy; }

// From 0 to 1, and a half where the two are equal.
float outweighs(float one, float other) { return one * one / (one * one + other * other); }

// The bytes of a copy that have not left the cache when the product reads them.
float still_cached(float copied, const Device& device) {
  if (copied == 0) return 0;  // A GPU may have no cache, and 0 / 0 is NaN.
  return copied * outweighs(kCopyReach * real(device.cache_bytes), copied);
}

// Bytes for each cycle. A driver that does not know the memory's clock or bus gives 0.
float bandwidth_of(const Device& device) {
  constexpr int kUsualForSm = 8;
  const double known = device.memory_bytes_per_cycle;
  return known > 0 ? real(known) : real(kUsualForSm * device.sm_count);
}

}  // namespace

float panels_in(const Problem& problem, const Panel& panel) {
  if (panel.m == problem.m() && panel.n == problem.n() && panel.batches == problem.batches()) {
    return 1;
  }
  return real(ceil_div(problem.m(), panel.m) * ceil_div(problem.n(), panel.n) *
              ceil_div(problem.batches(), panel.batches));
}

float repacking(const Problem& problem, const Panel& panel, const Device& device) {
  if (panel.scratch_bytes() == 0) return 0;
  const float bytes = real(panel.bytes_copied(problem));
  const float moved = kCopy * bytes + kCopyLeaving * (bytes - still_cached(bytes, device));
  return kRepackLaunch + moved / bandwidth_of(device);
}

CostModel::CostModel(const KernelEntry& entry, const Problem& problem, const Panel& panel,
                     const Tiling& tiling, const Device& device)
    : kernel_(entry.description),
      problem_(problem),
      device_(device),
      tile_cost_(entry.family->tile_cost(entry, problem, tiling, device)),
      blocks_(tiling.blocks()),
      tiles_(real(tiling.tiles())),
      steps_(real(tiling.k_tiles)),
      panels_(panels_in(problem, panel) * real(panel.k_ranges)),
      outputs_(real(panel.m * panel.n * panel.batches)),
      copied_(real(panel.scratch_bytes())),
      starts_early_(device.starts_early && problem.resources.sm_limit == 0) {
  fixed_.launches = kLaunch;
  fixed_.repacking = repacking(problem, panel, device);
  const Larger larger = larger_operand(problem, tiling);
  const float cached = panels_ * still_cached(copied_, device);
  const float bytes = std::max(bytes_read(problem, larger, tiling.tile.k) - cached, 0.0F) +
                      bytes_written(problem.d, tiling, device);
  fixed_.memory = bytes / (bandwidth_of(device) * panels_);
  if (larger.straddles()) split_reads_ += kStraddledSplit;
}

Estimate CostModel::estimate(Split split) const {
  const bool in_cluster = split.mode == TW_SPLIT_CLUSTER;
  const int cluster = in_cluster ? split.count : blocks_;
  const int64_t limit = problem_.resources.sm_limit;
  const float parts = real(split.count);
  const float places = real(device_.resident_clusters(cluster, limit)) * (in_cluster ? parts : 1);
  const float share = real(blocks_) / real(device_.sm_count);  // Of SMs, for a place.
  const float works = split.mode == TW_SPLIT_STREAM ? parts : tiles_ * parts;
  const float waves = rounded_up(works / places);
  const float busy = std::min(works, places) * share;
  // Beyond 2^24, the difference is mostly rounding.
  const float last = std::clamp(works - (waves - 1) * places, 1.0F, places);

  const float stored = in_cluster ? 1 / std::min(parts, real(tile_cost_.store_parts)) : 1;
  const auto store_among = [&](float at_work) {
    return stored * std::max(tile_cost_.store, at_work * kPerCacheWrite * tile_cost_.writes);
  };
  const float store = store_among(busy);
  const float reading_c = problem_.beta != 0 ? kReadingC * store : 0;
  const float usual_step = step(busy, parts);
  // Loads go on during the pause between two tiles.
  const float pause = tile_cost_.between + reading_c + tile_cost_.store_seen * store;
  const float slack =
      kSlack * (usual_step - tile_cost_.multiply) * std::min(steps_ / parts, kSlackSteps);
  const float between = pause * pause / (pause + slack);

  Estimate estimate = fixed_;
  estimate.memory *= (cluster == 1 ? kLoneBlocks : 1) * (split.count > 1 ? split_reads_ : 1) *
                     (1 + kUnevenMemory * unevenness(busy));
  float overlapped = 0;
  const auto add = [&](float blocks, float share_of_work) {
    estimate.blocks += blocks;
    overlapped += side_by_side(blocks, share_of_work * estimate.memory, kMemoryContention);
  };
  if (split.mode == TW_SPLIT_STREAM) {
    // Shares drift apart in k, so where the cache cannot hold A and B they read them again.
    const float streamed = real(streamed_tiles(static_cast<uint32_t>(tiles_), split.count));
    const float operands = real(problem_.a.size_bytes() + problem_.b.size_bytes());
    const float missed = operands / (operands + real(device_.cache_bytes));
    const float loaded =
        streamed * real(blocks_) * steps_ * (tile_cost_.a.requests + tile_cost_.b.requests) * 128;
    const float again = kStreamMisses * missed * missed * loaded / bandwidth_of(device_);
    const float whole_steps = (tiles_ - streamed) * step(busy, 1);
    const float shared_steps = streamed * step(busy, std::max(parts / tiles_, 2.0F));
    add(waves / parts * (steps_ * (whole_steps + shared_steps) + tiles_ * between) + again, 1);
  } else {
    // Memory may hold up the full waves, and the last may still be too small to keep it busy.
    const float steps = rounded_up(steps_ / parts);
    if (waves > 1)
      add((waves - 1) * std::max(steps * usual_step + between, store), 1 - last / works);
    add(steps * (waves > 1 ? step(last * share, parts) : usual_step) + reading_c, last / works);
  }
  if (cluster > 2 && starts_early_ && fits_twice(busy)) overlapped *= kCrowding;

  // The first step's loads and the last one's arithmetic overlap with nothing.
  const float first_loads =
      kPerFirstRead * cache_reads(parts) + kPerRowOfZeros * tile_cost_.rows_of_zeros / parts;
  const float ends = tile_cost_.start + busy * first_loads + tile_cost_.multiply - usual_step +
                     store_among(last * share);
  estimate.blocks += ends;
  estimate.launches += kClusterPlacement * real(cluster - 1) * busy * busy +
                       kLoneStart / real(cluster) + waiting_for_room(split, busy);
  estimate.meeting = meeting(split, waves);
  estimate.total =
      panels_ * (estimate.launches + estimate.repacking + overlapped + ends + estimate.meeting);
  return estimate;
}

float CostModel::waiting_for_room(Split split, float busy) const {
  if (tile_cost_.shares_sm && starts_early_) return 0;
  const bool reduces = split.mode == TW_SPLIT_PARALLEL;
  if (copied_ == 0 && !reduces) return starts_early_ && fits_twice(busy) ? 0 : kWaitForRoom;
  const float idle = starts_early_ ? real(device_.sm_count) * (1 - busy) : 0;
  const auto shortage = [&](float needed) {
    return outweighs(kIdleForHelper + std::min(needed, kMostIdleNeeded), idle);
  };
  return (copied_ > 0 ? kRepackWaits * shortage(kIdlePerCopiedByte * copied_) : 0) +
         (reduces ? kSecondKernelWaits * shortage(kIdlePerOutput * outputs_) : 0);
}

float CostModel::floor(tw_split mode) const {
  const float steps = tiles_ * steps_ * real(blocks_) / real(device_.sm_count);
  const float blocks = steps * std::max(tile_cost_.multiply, tile_cost_.load_alone);
  return panels_ * (fixed_.launches + fixed_.repacking + std::max(blocks, fixed_.memory) +
                    meeting({mode, 2}, 1));
}

float CostModel::cache_reads(float parts) const {
  const auto unmerged = [&](Reads reads) {
    const float tiles = reads.tiles * parts;
    return reads.requests * tiles / (kMergingReach + tiles);
  };
  return unmerged(tile_cost_.a) + unmerged(tile_cost_.b);
}

float CostModel::step(float busy, float parts) const {
  const float reads = cache_reads(parts);
  const float from_cache = (busy + kUneven * unevenness(busy)) * kPerCacheRead * reads;
  return std::max(tile_cost_.multiply,
                  side_by_side(tile_cost_.load_alone, from_cache, kLoadContention)) +
         busy * (tile_cost_.power + kPowerPerCacheRead * reads);
}

float CostModel::meeting(Split split, float waves) const {
  const float sum = real(sum_bytes(kernel_.accumulator));
  const float bytes = sum * real(kernel_.tile.m * kernel_.tile.n);
  const float parts = real(split.count);
  const auto in_memory = [&](float others) {
    return kInMemory + waves * bytes * (kInMemoryPerByte + kInMemoryPerByteRead * others);
  };
  switch (split.mode) {
    case TW_SPLIT_CLUSTER:
      return waves * (kInCluster + kInClusterPerSlice * parts + kInClusterPerByte * bytes +
                      kInClusterPerByteRead * parts * bytes / real(tile_cost_.store_parts));
    case TW_SPLIT_SERIAL: return in_memory(parts - 1);
    case TW_SPLIT_STREAM: return in_memory(rounded_up(parts / tiles_));
    case TW_SPLIT_PARALLEL:
      return kSecondKernel + waves * tile_cost_.store_sums +
             parts * (kSecondKernelPerSlice + kSecondKernelPerByteRead * sum * outputs_);
    default: return 0;
  }
}

}  // namespace tilewright
