#include "runtime/families/wgmma_pace.hpp"

#include <algorithm>
#include <bit>

#include "kernels/wgmma/layout.hpp"
#include "kernels/wgmma/params.hpp"
#include "runtime/families/wgmma_stages.hpp"

namespace tilewright::wgmma {
namespace {

// In cycles, fitted on an H100 as docs/selector.md describes. A request is a row of a panel.
constexpr float kPerRequestMade = 2.12;
constexpr float kPerRequestReceived = 0.932;
constexpr float kSharedWrites = 0.286;
constexpr float kPerZerosCrowded = 2.76;
constexpr float kPerStepOfProducer = 217;
constexpr float kLoadLatency = 1870;
constexpr float kPerSharedRead = 0.299;
constexpr float kUnalignedStep = 696;
constexpr float kUnalignedPerByte = 0.0532;
constexpr float kPerConsumer = 331;
constexpr float kCopiedStep = 66.3;
constexpr float kCopiedPerByte = 0.0337;
constexpr float kPerSum = 11.7;
constexpr float kPerReaderOfALine = 2.14;  // At the start, all ask for the same lines.
constexpr float kPerSwappedSum = 0.432;    // That a parallel split stores.
constexpr float kPerChunk = 280;
constexpr float kPerStoreRequest = 1.13;
constexpr float kPerRun = 100;  // An estimate.

// Factors.
constexpr float kStraddling = 0.431;       // Added to a request that straddles cache lines.
constexpr float kPartSectors = 0.618;      // And to one that may straddle sectors.
constexpr float kNotMulticast = 0.851;     // Beside a request that is.
constexpr float kStraddlingMerged = 2.42;  // Such requests merge less.
constexpr float kStraddlingReceived = 0.449;
constexpr float kPartSectorsReceived = 0.607;
constexpr float kPartSectorsStored = 1.96;
constexpr float kUnalignedStore = 2.04;
constexpr float kUnalignedSwappedStore = 2.4;
constexpr float kDeferredStoreSeen = 0.777;

// The rows of panels that cover some lines.
struct Rows {
  float count;
  float straddling;  // The share that lie in two cache lines.
  float in_part_sectors;

  [[nodiscard]] float requests(float per_straddling, float per_part_sector) const {
    return count * (1 + per_straddling * straddling + per_part_sector * in_part_sectors);
  }
};

// `width` is a power of two.
Rows rows_of(int lines, int bytes, int width, uint64_t start_bits) {
  const auto granule =
      static_cast<int>((start_bits | kCacheLineBytes) & -(start_bits | kCacheLineBytes));
  const int panels = (bytes + width - 1) >> std::countr_zero<unsigned>(width);
  return {.count = static_cast<float>(lines * panels),
          .straddling =
              static_cast<float>(std::max(std::min(width, bytes) - granule, 0)) / kCacheLineBytes,
          .in_part_sectors = granule < kSectorBytes ? 1.0F : 0.0F};
}

uint64_t start_bits(const Matrix& matrix) { return matrix.address() | matrix.bytes(matrix.ld); }

// One block's loads of one operand in one step.
struct Loads {
  float bytes;
  float requests;
  float reads;
  float received;
  float rows_of_zeros;  // Whole or in part, beyond k. Spread over the steps.
  float tiles;
  float readers_of_a_line;
  float fill;  // The share of the tiles that the operand covers.
};

// How the blocks of a call read an operand.
struct Reading {
  int side;        // Of a tile.
  int whole_side;  // Before it was narrowed.
  int swizzle;
  int sharers;      // Blocks of a cluster that receive the same loads.
  int64_t tiles;    // Along the side.
  int64_t readers;  // Clusters that read each.
};

// `operand` has the tile's side along its rows.
Loads loads_of(const Matrix& operand, const tw_kernel& kernel, const Reading& reading,
               const Tiling& tiling, int sms) {
  const auto [side, whole_side, swizzle, sharers, tiles, readers] = reading;
  const int within_side = static_cast<int>(std::min<int64_t>(side, operand.rows));
  const int within_k = static_cast<int>(std::min<int64_t>(kernel.tile.k, operand.columns));
  const Matrix& read = needs_copy(operand, kernel) ? packed(operand, kernel, nullptr) : operand;
  const int parts = read.split ? 2 : 1;
  const bool k_major = read.row_major;
  const int lines = k_major ? within_side : within_k;
  const auto bytes = static_cast<int>(operand.bytes(k_major ? parts * within_k : within_side));
  const int box_side = kernel.alignment >= kVectorBytes ? within_side : whole_side;
  const int shift = std::countr_zero<unsigned>(swizzle);

  const uint64_t starts = start_bits(read) | (k_major || side >= operand.rows ? 0 : bytes);
  const float share = 1 / static_cast<float>(sharers);
  const Rows rows = rows_of(lines, bytes, swizzle, starts);
  const float made =
      (sharers > 1 ? share : kNotMulticast) * rows.requests(kStraddling, kPartSectors);
  const auto beyond_k = static_cast<int>(tiling.steps * kernel.tile.k - operand.columns);
  const auto panels = [&](int length) { return (operand.bytes(length) + swizzle - 1) >> shift; };
  const int64_t zeros = k_major ? within_side * panels(beyond_k) : beyond_k * panels(within_side);
  // Short lines that end within a row are each asked for apart, though they share a cache line.
  const bool apart = read.ld != 0 && (bytes & (swizzle - 1)) != 0;
  const auto pitch = static_cast<float>(
      apart ? std::min<int64_t>(read.bytes(read.ld), kCacheLineBytes) : kCacheLineBytes);
  return {
      .bytes = static_cast<float>(operand.bytes(box_side * parts * kernel.tile.k)),
      .requests = made,
      .reads = share * static_cast<float>(lines * bytes) / kCacheLineBytes,
      .received = rows.requests(kStraddlingReceived, kPartSectorsReceived),
      .rows_of_zeros = share * static_cast<float>(zeros) / static_cast<float>(tiling.steps),
      // Multicast requests are never merged.
      .tiles = sharers > 1 ? Reads::kAllDiffer
                           : static_cast<float>(std::min<int64_t>(tiles * tiling.batches, sms)) *
                                 (1 + kStraddlingMerged * rows.straddling),
      .readers_of_a_line = std::min(static_cast<float>(readers), share * static_cast<float>(sms)) *
                           kCacheLineBytes / pitch,
      .fill = std::min(static_cast<float>(operand.rows) / static_cast<float>(tiles * within_side),
                       1.0F)};
}

}  // namespace

[[gnu::flatten]] Pace pace(const KernelEntry& entry, const Problem& problem, const Tiling& tiling,
                           const Device& device) {
  const tw_kernel& kernel = entry.description;
  const Policy& policy = policy_of(entry);
  const auto [m, n, k] = tiling.tile;
  const int consumers = kernel.threads / kGroupThreads - 1;
  const bool uses_tma = kernel.alignment >= kVectorBytes;

  const Reading of_a{m,
                     kernel.tile.m,
                     policy.a_swizzle,
                     tiling.cluster.n,
                     tiling.along_m * tiling.cluster.m,
                     tiling.along_n};
  const Reading of_b{n,
                     kernel.tile.n,
                     policy.b_swizzle,
                     tiling.cluster.m,
                     tiling.along_n * tiling.cluster.n,
                     tiling.along_m};
  const Loads a = loads_of(problem.a, kernel, of_a, tiling, device.sm_count);
  const Loads b = loads_of(problem.b.transposed(), kernel, of_b, tiling, device.sm_count);
  const float bytes = a.bytes + b.bytes;
  const float by_tma =
      std::max({kPerRequestMade * (a.requests + b.requests),
                kPerRequestReceived * (a.received + b.received), kPerStepOfProducer,
                kLoadLatency / static_cast<float>(stages_of(entry, problem, tiling).count - 1)});
  const float by_threads = problem.operands_are_made_of(kWordBytes)
                               ? kCopiedStep + kCopiedPerByte * bytes
                               : kUnalignedStep + kUnalignedPerByte * bytes;

  const Matrix& d = problem.d;
  const auto rows = static_cast<int>(std::min<int64_t>(m, d.rows));
  const auto columns = static_cast<int>(std::min<int64_t>(n, d.columns));
  const int chunks = ceil_div(rows, policy.chunk_m) * ceil_div(columns, policy.chunk_n);
  const float stores = rows_of(columns, static_cast<int>(d.bytes(rows)), policy.chunk_swizzle,
                               start_bits(d) | (m < d.rows ? d.bytes(m) : 0))
                           .requests(0, kPartSectorsStored);
  const float store =
      (kPerChunk * static_cast<float>(ceil_div(chunks, consumers)) + kPerStoreRequest * stores) *
      (d.aligned_to(kVectorBytes) ? 1 : (policy.swap ? kUnalignedSwappedStore : kUnalignedStore));

  // A narrow instruction waits for its operands, which shared memory gives at 128 bytes a cycle.
  const int widest = policy.swap ? kernel.instruction.m : kernel.instruction.n;
  const int spare = std::max(widest - (policy.swap ? m : n), 0);
  const auto width = static_cast<float>(
      std::max(widest - (spare & -policy.instruction_step), policy.narrowest_instruction));
  const int products = splits_operands(kernel) ? 3 * k : k;
  const float instructions = static_cast<float>(kernel.tile.m * kernel.tile.n * products) /
                             static_cast<float>(widest * kSlabM * kernel.instruction.k);
  const float reading = instructions * (kSlabM + width) / 4;
  const float busy = std::max(instructions * width / 2, reading + kSharedWrites * bytes / 128);
  // A consumer waits for each run and adds it up. Only other consumers can multiply meanwhile.
  const Run run{kernel.instruction.k, splits_operands(kernel)};
  const float adding =
      policy.in_runs ? instructions / static_cast<float>(run.products()) * (kPerRun + width / 2)
                     : 0;
  const float multiply = std::max(busy, (busy + adding) / static_cast<float>(consumers));
  const int sums_of_a_thread = kernel.tile.m * kernel.tile.n / (consumers * kGroupThreads);
  return {.multiply = multiply,
          .load_alone = uses_tma ? by_tma : by_threads,
          .a = {a.fill * a.reads + kPerZerosCrowded * a.rows_of_zeros, a.tiles},
          .b = {b.fill * b.reads + kPerZerosCrowded * b.rows_of_zeros, b.tiles},
          .power = kPerSharedRead * reading,
          .start = kPerConsumer * static_cast<float>(consumers) +
                   kPerSum * static_cast<float>(sums_of_a_thread) +
                   kPerReaderOfALine * std::max(a.readers_of_a_line, b.readers_of_a_line),
          .store = store,
          .store_seen = policy.defer_stores ? kDeferredStoreSeen * store : store,
          .store_sums = policy.swap ? kPerSwappedSum * static_cast<float>(rows * columns) : 0,
          .store_parts = chunks,
          .shares_sm = uses_tma && consumers == 1 && 2 * kernel.shared_bytes < device.shared_bytes};
}

}  // namespace tilewright::wgmma
