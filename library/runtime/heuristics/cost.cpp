#include "runtime/heuristics/cost.hpp"

#include <algorithm>

#include "runtime/heuristics/fitted.hpp"
#include "runtime/heuristics/lanes.hpp"
#include "runtime/heuristics/peaks.hpp"

namespace tilewright {
namespace {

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
  // Memory is faster where each read is a long contiguous range.
  const int contiguous = matrix.row_major ? depth : larger.side;
  const float shortness =
      contiguous < matrix.ld ? 128 / real(std::max<int64_t>(matrix.bytes(contiguous), 128)) : 0;
  // Clusters drift apart in k, so what two of them read may leave the cache between the two.
  const float again =
      kGridFit.read_apart * (1 - 1 / real(larger.readers)) +
      (larger.straddles() ? kGridFit.straddled_reads * 2 / real(matrix.bytes(larger.side * larger.blocks)) : 0);
  const float read = real(problem.a.size_bytes() + problem.b.size_bytes()) +
                     again * real(matrix.size_bytes()) +
                     (problem.beta != 0 ? real(problem.d.size_bytes()) : 0);
  return read * (1 + kGridFit.short_reads * shortness);
}

// Where two clusters write parts of one cache line, it may leave the cache between the two.
float bytes_written(const Matrix& d, const Tiling& tiling, const Device& device) {
  const auto cuts = [&](int unit) {
    return !d.aligned_to(unit) || d.bytes(tiling.tile.m * tiling.cluster.m) % unit != 0;
  };
  const float bytes = real(d.size_bytes());
  const float per_cut = cuts(kSectorBytes) ? kGridFit.cut_sector
                                           : (cuts(kCacheLineBytes) ? kGridFit.cut_cache_line : 0);
  const float again = per_cut * real(tiling.along_m - 1) * real(d.columns * d.batches);
  return kGridFit.writes * bytes +
         again * bytes / (bytes + kGridFit.write_reach * real(device.cache_bytes));
}

// Whether a kernel on this share of the SMs leaves as many idle, rounding errors aside.
bool fits_twice(float busy) { return busy < 0.501F; }

// SMs come in pairs. Once some pairs hold two blocks, those are the slowest, nearly as if all
// did.
float unevenness(float busy) { return fits_twice(busy) ? 0 : 1 - busy; }

// From 0 to 1, and a half where the two are equal.
float outweighs(float one, float other) { return one * one / (one * one + other * other); }

// The bytes of a copy that have not left the cache when the product reads them.
float still_cached(float copied, const Device& device) {
  if (copied == 0) return 0;  // A GPU may have no cache, and 0 / 0 is NaN.
  return copied * outweighs(kGridFit.copy_reach * real(device.cache_bytes), copied);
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
  const float moved =
      kGridFit.copy * bytes + kGridFit.copy_leaving * (bytes - still_cached(bytes, device));
  return kGridFit.repack_launch + moved / bandwidth_of(device);
}

float calibrated(float cycles, const tw_kernel& kernel, const Problem& problem, const Device& device) {
  if (kernel.math != TW_MATH_WGMMA) return cycles;
  const float bytes = kCalibrationFit.reads * real(problem.a.size_bytes() + problem.b.size_bytes()) +
                      kCalibrationFit.writes * real(problem.d.size_bytes());
  return side_by_side(cycles, kCalibrationFit.launch + bytes / bandwidth_of(device), kCalibrationFit.contention) * kCalibrationFit.factor;
}

CostModel::CostModel(const KernelEntry& entry, const Problem& problem, const Panel& panel,
                     const Tiling& tiling, const Device& device)
    : kernel_(entry.description),
      problem_(problem),
      device_(device),
      tile_cost_(entry.family->tile_cost(entry, problem, tiling, device)),
      blocks_(tiling.blocks()),
      tiles_(real(tiling.tiles())),
      k_tiles_(real(tiling.k_tiles)),
      panels_(panels_in(problem, panel) * real(panel.k_ranges)),
      outputs_(real(panel.m * panel.n * panel.batches)),
      copied_(real(panel.scratch_bytes())),
      starts_early_(device.starts_early && problem.resources.sm_limit == 0) {
  fixed_.launches = kGridFit.launch;
  fixed_.repacking = repacking(problem, panel, device);
  const Larger larger = larger_operand(problem, tiling);
  const float cached = panels_ * still_cached(copied_, device);
  const float bytes = std::max(bytes_read(problem, larger, tiling.tile.k) - cached, 0.0F) +
                      bytes_written(problem.d, tiling, device);
  fixed_.memory = bytes / (bandwidth_of(device) * panels_);
  if (larger.straddles()) split_reads_ += kGridFit.straddled_split;
}

Estimate CostModel::estimate(Split split) const {
  return tile_cost_.blocks_on_sm == 0 ? estimate_persistent(split) : estimate_resident(split);
}

Estimate CostModel::estimate_resident(Split split) const {
  const float sms = real(device_.resident_clusters(1, problem_.resources.sm_limit));
  const float parts = real(split.count);
  const bool streams = split.mode == TW_SPLIT_STREAM;
  const float blocks = streams ? parts : tiles_ * parts;
  const float k_tiles = rounded_up(k_tiles_ * tiles_ / blocks);
  const float ends = streams ? tiles_ / parts + kWarpFit.stream_ends : 1;

  // The busiest SM takes its blocks in rounds. Their warps are dealt out to four schedulers.
  const float share = rounded_up(blocks / sms);
  const float room = real(tile_cost_.blocks_on_sm);
  const float rounds = rounded_up(share / room);
  const float warps = real(kernel_.threads) / 32;
  const float work = k_tiles * tile_cost_.multiply + ends * tile_cost_.between;
  const float alone = k_tiles * tile_cost_.load_alone + ends * tile_cost_.store;
  const auto round_of = [&](float together) {
    const float dealt = rounded_up(together * warps / 4) * 4 / warps;
    return side_by_side((together + kWarpFit.uneven_warps * (dealt - together)) * work, alone, kWarpFit.waits);
  };
  Estimate estimate = fixed_;
  estimate.launches = kWarpFit.launch;
  const float last = share - (rounds - 1) * room;
  estimate.blocks = (rounds - 1) * round_of(room) + round_of(last);

  const float written = real(problem_.d.size_bytes());
  const float read = real(problem_.a.size_bytes() + problem_.b.size_bytes()) + (problem_.beta != 0 ? written : 0);
  const float reading = kWarpFit.reads * read / (bandwidth_of(device_) * panels_);
  const float writing = kWarpFit.writes * written / (bandwidth_of(device_) * panels_);
  const float from_cache = kWarpFit.per_cache_read * (tile_cost_.a.requests + tile_cost_.b.requests) * k_tiles * blocks / sms;
  estimate.memory = side_by_side(reading + writing, from_cache, kWarpFit.cache_contention);

  const float tile_bytes = real(sum_bytes(kernel_.accumulator) * kernel_.tile.m * kernel_.tile.n);
  if (split.mode == TW_SPLIT_PARALLEL) {
    estimate.reduction = kWarpFit.second_kernel + kWarpFit.second_kernel_per_byte * parts * outputs_ * real(sum_bytes(kernel_.accumulator));
  } else if (split.mode != TW_SPLIT_NONE) {
    const float slices = streams ? rounded_up(parts / tiles_) + 1 : parts;
    estimate.reduction = kWarpFit.in_memory + tile_bytes * (kWarpFit.in_memory_per_byte * share + kWarpFit.in_memory_per_byte_read * slices / warps) + kWarpFit.x1 * 100 * slices;
  }
  // Nothing overlaps the last round's stores, or the first one's first loads.
  const float exposed = std::min(estimate.blocks, kWarpFit.last_stores * writing / (rounds * ends) + kWarpFit.first_loads * reading / (rounds * k_tiles));
  estimate.total = panels_ * (estimate.launches + estimate.repacking + side_by_side(estimate.blocks, estimate.memory, kWarpFit.memory_contention) + exposed + estimate.reduction);
  return estimate;
}

Estimate CostModel::estimate_persistent(Split split) const {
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
    return stored *
           std::max(tile_cost_.store, at_work * kGridFit.per_cache_write * tile_cost_.writes);
  };
  const float store = store_among(busy);
  const float reading_c = problem_.beta != 0 ? kGridFit.reading_c * store : 0;
  const float usual_k_tile = k_tile_time(busy, parts);
  // Loads go on during the pause between two tiles.
  const float pause = tile_cost_.between + reading_c + tile_cost_.store_seen * store;
  const float slack = kGridFit.slack * (usual_k_tile - tile_cost_.multiply) *
                      std::min(k_tiles_ / parts, kGridFit.slack_k_tiles);
  const float between = pause * pause / (pause + slack);

  Estimate estimate = fixed_;
  estimate.memory *= (cluster == 1 ? kGridFit.lone_blocks : 1) *
                     (split.count > 1 ? split_reads_ : 1) *
                     (1 + kGridFit.uneven_memory * unevenness(busy));
  float overlapped = 0;
  const auto add = [&](float blocks, float share_of_work) {
    estimate.blocks += blocks;
    overlapped += side_by_side(blocks, share_of_work * estimate.memory, kGridFit.memory_contention);
  };
  if (split.mode == TW_SPLIT_STREAM) {
    // Shares drift apart in k, so where the cache cannot hold A and B they read them again.
    const float streamed = real(streamed_tiles(static_cast<uint32_t>(tiles_), split.count));
    const float operands = real(problem_.a.size_bytes() + problem_.b.size_bytes());
    const float missed = operands / (operands + real(device_.cache_bytes));
    const float loaded =
        streamed * real(blocks_) * k_tiles_ * (tile_cost_.a.requests + tile_cost_.b.requests) * 128;
    const float again = kGridFit.stream_misses * missed * missed * loaded / bandwidth_of(device_);
    const float whole_k_tiles = (tiles_ - streamed) * k_tile_time(busy, 1);
    const float shared_k_tiles = streamed * k_tile_time(busy, std::max(parts / tiles_, 2.0F));
    add(waves / parts * (k_tiles_ * (whole_k_tiles + shared_k_tiles) + tiles_ * between) + again,
        1);
  } else {
    // Memory may hold up the full waves, and the last may still be too small to keep it busy.
    const float k_tiles = rounded_up(k_tiles_ / parts);
    if (waves > 1)
      add((waves - 1) * std::max(k_tiles * usual_k_tile + between, store), 1 - last / works);
    add(k_tiles * (waves > 1 ? k_tile_time(last * share, parts) : usual_k_tile) + reading_c,
        last / works);
  }
  if (cluster > 2 && starts_early_ && fits_twice(busy)) overlapped *= kGridFit.crowding;

  // The first k-tile's loads and the last one's arithmetic overlap with nothing.
  const float first_loads = kGridFit.per_first_read * cache_reads(parts) +
                            kGridFit.per_row_of_zeros * tile_cost_.rows_of_zeros / parts;
  const float ends = tile_cost_.start + busy * first_loads + tile_cost_.multiply - usual_k_tile +
                     store_among(last * share);
  estimate.blocks += ends;
  estimate.launches += kGridFit.cluster_placement * real(cluster - 1) * busy * busy +
                       kGridFit.lone_start / real(cluster) + waiting_for_room(split, busy);
  estimate.reduction = reduction(split, waves);
  estimate.total =
      panels_ * (estimate.launches + estimate.repacking + overlapped + ends + estimate.reduction);
  return estimate;
}

float CostModel::waiting_for_room(Split split, float busy) const {
  if (tile_cost_.shares_sm && starts_early_) return 0;
  const bool reduces = split.mode == TW_SPLIT_PARALLEL;
  if (copied_ == 0 && !reduces)
    return starts_early_ && fits_twice(busy) ? 0 : kGridFit.wait_for_room;
  const float idle = starts_early_ ? real(device_.sm_count) * (1 - busy) : 0;
  const auto shortage = [&](float needed) {
    return outweighs(kGridFit.idle_for_helper + std::min(needed, kGridFit.most_idle_needed), idle);
  };
  return (copied_ > 0 ? kGridFit.repack_waits * shortage(kGridFit.idle_per_copied_byte * copied_)
                      : 0) +
         (reduces ? kGridFit.second_kernel_waits * shortage(kGridFit.idle_per_output * outputs_)
                  : 0);
}

float CostModel::floor(tw_split mode) const {
  const float k_tiles = tiles_ * k_tiles_ * real(blocks_) / real(device_.sm_count);
  if (tile_cost_.blocks_on_sm != 0) return k_tiles * tile_cost_.multiply + (mode == TW_SPLIT_PARALLEL ? kWarpFit.second_kernel : kWarpFit.in_memory);
  const float blocks = k_tiles * std::max(tile_cost_.multiply, tile_cost_.load_alone);
  return panels_ * (fixed_.launches + fixed_.repacking + std::max(blocks, fixed_.memory) +
                    reduction({mode, 2}, 1));
}

float CostModel::cache_reads(float parts) const {
  const auto unmerged = [&](Reads reads) {
    const float tiles = reads.tiles * parts;
    return reads.requests * tiles / (kGridFit.merging_reach + tiles);
  };
  return unmerged(tile_cost_.a) + unmerged(tile_cost_.b);
}

float CostModel::k_tile_time(float busy, float parts) const {
  const float reads = cache_reads(parts);
  const float from_cache =
      (busy + kGridFit.uneven * unevenness(busy)) * kGridFit.per_cache_read * reads;
  return std::max(tile_cost_.multiply,
                  side_by_side(tile_cost_.load_alone, from_cache, kGridFit.load_contention)) +
         busy * (tile_cost_.power + kGridFit.power_per_cache_read * reads);
}

float CostModel::reduction(Split split, float waves) const {
  const float sum = real(sum_bytes(kernel_.accumulator));
  const float bytes = sum * real(kernel_.tile.m * kernel_.tile.n);
  const float parts = real(split.count);
  const auto in_memory = [&](float others) {
    return kGridFit.in_memory +
           waves * bytes *
               (kGridFit.in_memory_per_byte + kGridFit.in_memory_per_byte_read * others);
  };
  switch (split.mode) {
    case TW_SPLIT_CLUSTER:
      return waves *
             (kGridFit.in_cluster + kGridFit.in_cluster_per_slice * parts +
              kGridFit.in_cluster_per_byte * bytes +
              kGridFit.in_cluster_per_byte_read * parts * bytes / real(tile_cost_.store_parts));
    case TW_SPLIT_SERIAL: return in_memory(parts - 1);
    case TW_SPLIT_STREAM: return in_memory(rounded_up(parts / tiles_));
    case TW_SPLIT_PARALLEL:
      return kGridFit.second_kernel + waves * tile_cost_.store_partials +
             parts * (kGridFit.second_kernel_per_slice +
                      kGridFit.second_kernel_per_byte_read * sum * outputs_);
    default: return 0;
  }
}

}  // namespace tilewright
