#include "runtime/cost.hpp"

#include <algorithm>
#include <cmath>

#include "runtime/lanes.hpp"

namespace tilewright {
namespace {

// Fitted on an H100, as docs/architecture.md describes. These are cycles.
constexpr float kLaunch = 2060;
constexpr float kClusterPlacement = 218;
constexpr float kWaitForRoom = 546;
constexpr float kRepackLaunch = 2610;
constexpr float kPerCacheRead = 2.73;
constexpr float kPowerPerCacheRead = 0.25;
constexpr float kMergingReach = 11.8;
constexpr float kNeverMerged = 0.664;
constexpr float kStreamMisses = 0.114;
constexpr float kLoadContention = 0.368;
constexpr float kBetweenTiles = 695;

// What it takes to add the parts of a split k. Bytes are those of partial sums.
constexpr float kInCluster = 1190;
constexpr float kInClusterPerSlice = 85.8;
constexpr float kInClusterPerByte = 0.101;
constexpr float kInClusterPerByteRead = 0.0265;
constexpr float kInMemory = 6310;
constexpr float kInMemoryPerByte = 0.00982;
constexpr float kInMemoryPerByteRead = 0.0547;
constexpr float kSecondKernel = 3050;
constexpr float kSecondKernelPerSlice = 12.6;
constexpr float kSecondKernelPerByteRead = 0.00123;

// These are factors.
constexpr float kClusterCrowding = 0.122;  // A cluster's SMs share their way to the cache.
constexpr float kTilesInPairs = 1.5;         // Partners never ask for the same lines, so fewer merge.
constexpr float kSplitSteps = 1.05;        // Blocks at different k share less through the cache.
constexpr float kStreamSteps = 0.988;
constexpr float kReadingC = 1.87;      // Of the time to store a tile.
constexpr float kShortReads = 0.0643;  // In runs of 128 bytes.
constexpr float kSharedLines = 0.203;   // These two are divided by the rows that a cluster writes.
constexpr float kSharedSectors = 6.03;
constexpr float kIdleReaders = 0.00233;  // Fewer SMs draw less from memory.
constexpr float kLoneBlocks = 1.08;     // Outside clusters, they draw less too.
constexpr float kLargeClusters = 1.02;  // Of more than four blocks, which wait for each other.
constexpr float kClustersOfFour = 0.998;
constexpr float kPerByteRead = 1.04;
constexpr float kPerByteWritten = 0.716;
constexpr float kStraddledReads = 0.067;
constexpr float kStraddledSplit = 0.0539;
constexpr float kReadApart = 0.0183;
constexpr float kLaterWaves = 0.0205;
constexpr float kCopy = 1.77;
constexpr float kStepContention = 0.0783;
constexpr float kMemoryContention = 0.251;

// Two things that run side by side hold each other up, the more so the closer their times are.
float side_by_side(float one, float other, float contention) {
  const auto [shorter, longer] = std::minmax(one, other);
  return longer + contention * shorter * shorter / longer;
}

float memory_bytes(const Problem& problem, const Tiling& tiling) {
  const tw_shape tile = tiling.tile;
  // Memory gives the larger operand faster in long runs.
  const bool a_is_larger = problem.m() >= problem.n();
  const Matrix& larger = a_is_larger ? problem.a : problem.b;
  const int side = a_is_larger ? tile.m : tile.n;
  const int run = larger.row_major == a_is_larger ? tile.k : side;
  const float shortness =
      run < larger.ld ? 128 / real(std::max<int64_t>(larger.bytes(run), 128)) : 0;

  // Clusters drift apart in k, so what two of them read may leave the cache between the two.
  const int across = side * (a_is_larger ? tiling.cluster.m : tiling.cluster.n);
  const bool straddles = larger.row_major != a_is_larger && larger.aligned_to(kVectorBytes) &&
                         !(larger.aligned_to(kCacheLineBytes) && larger.bytes(across) % kCacheLineBytes == 0);
  const float readers = real(a_is_larger ? tiling.along_n : tiling.along_m);
  const float again = (straddles ? kStraddledReads * 64 / real(across) : 0) + kReadApart * (1 - 1 / readers);

  const Matrix& d = problem.d;
  const float read = real(problem.a.size_bytes() + problem.b.size_bytes()) + again * real(larger.size_bytes()) +
                     (problem.beta != 0 ? real(d.size_bytes()) : 0);
  // What two clusters write in part may leave the cache between the two.
  const bool whole_lines = d.aligned_to(kCacheLineBytes) && d.bytes(tile.m) % kCacheLineBytes == 0;
  const float shared =
      d.aligned_to(kSectorBytes) ? (whole_lines ? 0 : kSharedLines) : kSharedSectors;
  const float rewritten = shared / real(tile.m * tiling.cluster.m);
  return read * (kPerByteRead + kShortReads * shortness) + real(d.size_bytes()) * (kPerByteWritten + rewritten);
}

}  // namespace

float panels_in(const Problem& problem, const Panel& panel) {
  if (panel.m == problem.m() && panel.n == problem.n() && panel.batches == problem.batches()) {
    return 1;
  }
  return real(ceil_div(problem.m(), panel.m) * ceil_div(problem.n(), panel.n) *
              ceil_div(problem.batches(), panel.batches));
}

float repacking(const Panel& panel, const Device& device) {
  const size_t bytes = panel.scratch_bytes();
  return bytes == 0 ? 0 : kRepackLaunch + kCopy * real(bytes) / real(device.memory_bytes_per_cycle);
}

CostModel::CostModel(const KernelEntry& entry, const Problem& problem, const Panel& panel,
                     const Tiling& tiling, const Device& device)
    : kernel_(entry.description),
      problem_(problem),
      device_(device),
      pace_(entry.family->pace(entry, problem, tiling, device)),
      blocks_(tiling.blocks()),
      tiles_(real(tiling.tiles())),
      steps_(real(tiling.steps)),
      panels_(panels_in(problem, panel)),
      outputs_(real(panel.m * panel.n * panel.batches)) {
  fixed_.launches = kLaunch;
  fixed_.repacking = repacking(panel, device);
  fixed_.memory = memory_bytes(problem, tiling) / (real(device.memory_bytes_per_cycle) * panels_);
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

  const float stored = in_cluster ? 1 / std::min(parts, real(pace_.store_parts)) : 1;
  const float store = stored * pace_.store;
  const float reading_c = problem_.beta != 0 ? kReadingC * store : 0;
  const float between = kBetweenTiles + reading_c + stored * pace_.store_seen;

  Estimate estimate = fixed_;
  estimate.memory *= (1 + kIdleReaders * (1 - busy)) * (cluster == 1 ? kLoneBlocks : 1);
  const bool a_is_larger = problem_.m() >= problem_.n();
  const Matrix& larger = a_is_larger ? problem_.a : problem_.b;
  if (split.count > 1 && larger.row_major != a_is_larger && larger.aligned_to(kVectorBytes) && !larger.aligned_to(kCacheLineBytes)) estimate.memory *= 1 + kStraddledSplit;
  estimate.memory *= 1 + kLaterWaves * (1 - 1 / waves);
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
        streamed * real(blocks_) * steps_ * (pace_.a.requests + pace_.b.requests) * 128;
    const float again =
        kStreamMisses * missed * missed * loaded / real(device_.memory_bytes_per_cycle);
    const float whole_steps = (tiles_ - streamed) * step(busy, cluster, 1);
    const float shared_steps =
        streamed * kStreamSteps * step(busy, cluster, std::max(parts / tiles_, 2.0F));
    const float steps = steps_ * pace_.lone_steps;
    add(waves / parts * (steps * (whole_steps + shared_steps) + tiles_ * between) + again, 1);
  } else {
    // Memory may hold up the full waves, and the last may still be too small to keep it busy.
    const float steps = rounded_up(steps_ / parts) * (split.count > 1 ? kSplitSteps : 1);
    const float last = works - (waves - 1) * places;
    if (waves > 1)
      add((waves - 1) * std::max(steps * step(busy, cluster, parts) + between, store),
          1 - last / works);
    add(steps * step(last * share, cluster, parts) + reading_c, last / works);
  }
  estimate.blocks += pace_.start + store;
  if (cluster > 2) overlapped *= cluster > 4 ? kLargeClusters : kClustersOfFour;

  // Blocks set themselves up while the last kernel ends, but only where there is room for both.
  if (!pace_.shares_sm && 2 * works > places) estimate.launches += kWaitForRoom;
  estimate.launches += kClusterPlacement * std::sqrt(real(cluster - 1)) * busy * busy;
  estimate.meeting = meeting(split, waves);
  estimate.total = panels_ * (estimate.launches + estimate.repacking + pace_.start + overlapped +
                              store + estimate.meeting);
  return estimate;
}

float CostModel::floor(tw_split mode) const {
  const float steps = tiles_ * steps_ * real(blocks_) / real(device_.sm_count);
  const float blocks = steps * std::max(pace_.multiply, pace_.load_alone);
  return panels_ * (fixed_.launches + fixed_.repacking + std::max(blocks, fixed_.memory) +
                    meeting({mode, 2}, 1));
}

float CostModel::step(float busy, int cluster, float parts) const {
  const auto unmerged = [&](Reads reads) {
    const float tiles = reads.tiles * parts * (blocks_ == 2 ? kTilesInPairs : 1);
    return reads.requests * (kNeverMerged * kMergingReach + tiles) / (kMergingReach + tiles);
  };
  const float reads = unmerged(pace_.a) + unmerged(pace_.b);
  const float crowding = busy + (1 - busy) * kClusterCrowding * (1 - 1 / real(cluster));
  const float load =
      side_by_side(pace_.load_alone, crowding * kPerCacheRead * reads, kLoadContention);
  return side_by_side(pace_.multiply, load, kStepContention) +
         busy * (pace_.power + kPowerPerCacheRead * reads);
}

float CostModel::meeting(Split split, float waves) const {
  const float sum_bytes = real(facts_of(kernel_.accumulator).bits) / 8;
  const float bytes = sum_bytes * real(kernel_.tile.m * kernel_.tile.n);
  const float parts = real(split.count);
  const auto in_memory = [&](float others) {
    return kInMemory + waves * bytes * (kInMemoryPerByte + kInMemoryPerByteRead * others);
  };
  switch (split.mode) {
    case TW_SPLIT_CLUSTER:
      return waves * (kInCluster + kInClusterPerSlice * parts + kInClusterPerByte * bytes +
                      kInClusterPerByteRead * parts * bytes / real(pace_.store_parts));
    case TW_SPLIT_SERIAL: return in_memory(parts - 1);
    case TW_SPLIT_STREAM: return in_memory(rounded_up(parts / tiles_));
    case TW_SPLIT_PARALLEL:
      return kSecondKernel + waves * pace_.store_sums +
             parts * (kSecondKernelPerSlice + kSecondKernelPerByteRead * sum_bytes * outputs_);
    default: return 0;
  }
}

}  // namespace tilewright
