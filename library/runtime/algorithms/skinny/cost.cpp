#include "runtime/algorithms/skinny/cost.hpp"

#include <bit>
#include <cmath>

#include "runtime/heuristics/cost.hpp"
#include "runtime/heuristics/fitted.hpp"
#include "runtime/heuristics/lanes.hpp"
#include "runtime/heuristics/peaks.hpp"

namespace tilewright::skinny {
namespace {

constexpr const SkinnyConstants& kFit = kSkinnyFit;

// Things that run side by side take the time of the longest, and more if others come close to it.
float side_by_side(auto... times) {
  const auto square = [](double time) { return time * time; };  // A float would overflow.
  return real(std::sqrt(std::sqrt((square(square(times)) + ...))));
}

float real_products(const tw_kernel& kernel) { return facts_of(kernel.a_type).encoding == TW_COMPLEX ? 4 : 1; }

// A warp's reads of one operand in a k-block. `side` is that of a team's tile, and `sharers` of
// the warp's lanes read the same elements.
Work reading(const tw_kernel& kernel, const Matrix& operand, const BoxShape& box, int side, int sharers) {
  const auto element = static_cast<int>(operand.bytes(1));
  const float elements = real(side * kernel.tile.k) / real(team_threads(kernel));
  const float wavefronts = elements * real(element) / 4;
  if (kernel.math == TW_MATH_MMA) {
    const float reads = box.reads_vectors && element <= 4 ? wavefronts / 4 : elements;
    return {kFit.per_mma_read * reads + (operand.type == TW_TF32 ? kFit.per_conversion * elements : 0),
            kFit.per_mma_wavefront * std::max(wavefronts, reads), 0};
  }
  const int length = vector_length(operand.row_major ? kernel.tile.k : side, element);
  const float reads = elements / real(box.reads_vectors ? length : 1);
  return {kFit.per_read * reads + (element < 4 || operand.type == TW_TF32 ? kFit.per_conversion * elements : 0),
          kFit.per_read_of_shared * reads + wavefronts * (kFit.per_wavefront + kFit.per_distinct_wavefront / real(sharers)), 0};
}

Work multiplying(const tw_kernel& kernel, const Blocking& blocking, const Operands& operands, int64_t k, int k_tiles,
                 const Device& device) {
  const bool is_mma = kernel.math == TW_MATH_MMA;
  const float products = real(kernel.tile.m * kernel.tile.n * kernel.tile.k) * real_products(kernel);
  const float per_instruction = !is_mma ? kFit.per_multiply_add : ((kernel.a_type == TW_E4M3 || kernel.a_type == TW_E5M2) ? kFit.per_fp8_mma : kFit.per_mma);
  const auto [m, n, depth] = kernel.instruction;
  const int across_k = operands.a.row_major ? std::max(kWarpThreads / blocking.teams.k, 1) : kWarpThreads;
  const int along_m = std::min(blocking.teams.m, across_k);
  const int along_n = std::min(blocking.teams.n, across_k / along_m);
  Work k_block = reading(kernel, operands.a, blocking.a, kernel.tile.m, along_n) + reading(kernel, operands.b, blocking.b, kernel.tile.n, along_m);
  const bool is_double = kernel.accumulator == TW_F64 || kernel.accumulator == TW_CF64;
  const float arithmetic = is_mma ? (is_double ? kFit.f64_mma_arithmetic : kFit.mma_arithmetic)
                                  : kWarpThreads * (is_double ? kFit.f64_arithmetic : kFit.simt_arithmetic);
  // Threads that take runs of k from an operand whose lines lie across k meet in the banks.
  if (!is_mma && blocking.teams.k > 1 && operands.a.row_major != operands.b.row_major) k_block.shared *= kFit.mixed_layouts;
  k_block = k_block + Work{kFit.per_k_block + per_instruction * products / real(m * n * depth), 0,
                           arithmetic * products / peak_of(kernel, device)};

  // What is left of k after the whole k-blocks takes a slower path.
  const int whole = blocking.teams.k * kernel.tile.k;
  const auto rest = static_cast<int>(k) % whole;
  const float steps = real(is_mma ? std::min(rest, 1) : ceil_div(rest, blocking.teams.k));
  const Work step = is_mma ? k_block + Work{kFit.mma_tail * k_block.instructions, 0, 0}
                           : k_block * (1 / real(kernel.tile.k)) + Work{kFit.per_step + kFit.per_step_read * real(kernel.tile.m + kernel.tile.n), 0, 0};
  return (k_block * real(static_cast<int>(k) / whole) + step * steps) * (1 / real(k_tiles));
}

Work finishing(const tw_kernel& kernel, const Blocking& blocking, const Problem& problem) {
  const float accumulators = real(kernel.tile.m * kernel.tile.n) / real(team_threads(kernel));
  const float words = accumulators * real(sum_bytes(kernel.accumulator)) / 4;
  const float rounds = real(ceil_div(std::bit_width(blocking.teams.k - 1U), 3U));
  const float adds = rounds == 0 ? 0 : rounded_up(real(blocking.staging.size * ceil_div(blocking.teams.k, 8)) / real(blocking.threads));
  const bool in_vectors = blocking.staging.joins.lines || problem.d.aligned_to(kVectorBytes / 2);
  return {kFit.finish + kFit.per_accumulator * accumulators + kFit.per_round * rounds + kFit.per_addition * adds +
              (in_vectors ? kFit.per_store : kFit.per_unaligned_store) * real(blocking.staging.steps),
          kFit.per_staged_word * words, 0};
}

// The part of a matrix that a tile has.
struct Piece {
  float bytes;
  float runs;  // Of contiguous bytes.
  bool cuts_sectors;
  bool cuts_cache_lines;
};

Piece piece_of(const Matrix& matrix, int rows, int columns, int products) {
  const auto [along, lines] = matrix.row_major ? std::pair(columns, rows) : std::pair(rows, columns);
  const int matrices = matrix.is_shared() ? 1 : products;
  const float bytes = real(matrix.bytes(along) * lines * matrices);
  if (lines == 1 || along == matrix.ld) return {bytes, real(lines == matrix.line_count() && along == matrix.line_length() ? 1 : matrices), false, false};
  const auto starts = matrix.address() | matrix.bytes(matrix.ld) | matrix.bytes(along);
  return {bytes, real(lines * matrices), starts % kSectorBytes != 0, starts % kCacheLineBytes != 0};
}

}  // namespace

CostModel::CostModel(const Design& whole, const Problem& problem, const Operands& operands, const Device& device)
    : problem_(problem), device_(device), panels_(panels_in(problem, whole.panel)) {
  const tw_kernel& kernel = whole.kernel();
  const Blocking& blocking = whole.blocking;
  const auto [m, n, k, products] = blocking.tile;
  turn_ = Work{kFit.per_turn, 0, 0} + multiplying(kernel, blocking, operands, problem.k(), whole.cover.tiles.k, device);
  finish_ = finishing(kernel, blocking, problem);
  cached_ = reads_ = hottest_ = 0;
  // The last tile along k may be nearly empty.
  const float filled = real(problem.k()) / (real(k) * real(whole.cover.tiles.k));
  const auto add_operand = [&](const Matrix& matrix, const BoxShape& box, int side, bool stands_still, int readers) {
    const Piece piece = piece_of(matrix, side, k, products);
    const float per_run = piece.cuts_cache_lines ? kFit.straddling_run : kFit.read_run;
    reads_ += real(matrix.size_bytes()) * (kFit.reads + per_run * piece.runs / piece.bytes + (readers > 1 ? kFit.read_apart : 0));
    const float tiles_apart = real(matrix.size_bytes()) / piece.bytes;
    hottest_ = std::max(hottest_, 1 / (tiles_apart + kFit.hot_tiles));
    if (stands_still) return;
    turn_ = turn_ + Work{(box.aligned ? kFit.per_copy : kFit.per_unaligned_copy) * real(box.steps),
                         kFit.per_copied_byte * piece.bytes * kWarpThreads / real(blocking.threads), 0} * filled;
    const float lines = real(box.vectors.line * box.vectors.product);
    cached_ += filled * ((piece.cuts_sectors ? kFit.per_cut_byte : kFit.per_cache_byte) * piece.bytes + kFit.per_cache_line * lines);
  };
  const auto streamed = whole.cover.streamed;
  add_operand(operands.a, blocking.a, m, streamed == &Coord::product && operands.a.is_shared(), whole.cover.tiles.n);
  add_operand(operands.b, blocking.b, n,
              whole.cover.streamed_tiles() > 1 && (streamed == &Coord::m || (streamed == &Coord::product && operands.b.is_shared())), whole.cover.tiles.m);

  const Piece of_d = operands.swapped ? piece_of(problem.d, n, m, products) : piece_of(problem.d, m, n, products);
  const float per_run = of_d.cuts_sectors ? kFit.cut_sector : (of_d.cuts_cache_lines ? kFit.cut_cache_line : kFit.written_run);
  const float d_bytes = real(problem.d.size_bytes());
  stored_ = kFit.per_stored_byte * of_d.bytes + kFit.per_stored_run * of_d.runs;
  writes_ = d_bytes * (kFit.writes + per_run * of_d.runs / of_d.bytes);
  if (problem.beta != 0) reads_ += d_bytes;
  const float cycles_for_byte = 1 / (bandwidth_of(device) * panels_);
  reads_ *= cycles_for_byte;
  writes_ *= cycles_for_byte;
}

float CostModel::estimate(const Design& design) const {
  const int64_t limit = problem_.resources.sm_limit;
  const int cluster = design.split == TW_SPLIT_CLUSTER ? design.parts : 1;
  const float sms = real(device_.resident_clusters(1, limit));
  const float blocks = real(design.blocks());
  const float room = real(limit == 0 ? design.blocks_per_sm(device_) : 1);

  // Blocks that have room beside the last kernel's set themselves up while it runs. But they take
  // whatever SMs have room, and may crowd onto a few.
  const float early = device_.starts_early && limit == 0 ? std::clamp(room * sms / blocks - 1, 0.0F, 1.0F) : 0;
  const float busy = std::min(blocks / sms, 1.0F);

  // All that follows is of the busiest SM. Clusters leave some SMs idle.
  const float places = real(device_.resident_clusters(cluster, limit) * cluster);
  const float share = rounded_up(blocks / (room > 1 ? sms - kFit.lost_to_clusters * (sms - places) : places));
  const float waves = rounded_up(share / room);
  const float together = std::min(share, room);
  const float on_sm = share + busy * std::min((cluster > 1 ? kFit.crowding_of_clusters : kFit.crowding) * early * (room - together), kFit.most_crowding);
  const float tiles = real(design.tiles_of_block());
  const float finishes = design.streams_k() ? 1 : tiles;
  const float warps = real(design.blocking.threads) / kWarpThreads;

  const Work of_warp = turn_ * tiles + finish_ * finishes;
  const Work of_sm = of_warp * (on_sm * warps);
  const float issuing = kFit.per_issue * (of_sm.instructions + kFit.set_up * warps * (share - together));
  const float alone = kFit.lone_instruction * of_warp.instructions + kFit.lone_arithmetic * of_warp.arithmetic +
                      kFit.lone_shared * of_warp.shared + kFit.barrier * tiles;
  const float computing = side_by_side(issuing, of_sm.shared, of_sm.arithmetic, waves * alone + (waves - 1) * kFit.between_blocks) * (1 + kFit.lone_block / together);

  const float waiting = waves * tiles * kFit.load_latency / real(design.kernel().stages - 1);
  const float contending = blocks * std::min(tiles, real(design.kernel().stages)) * hottest_ * kFit.per_reader_of_line;
  const float moving = side_by_side((reads_ + writes_) * (1 + kFit.uneven * (1 - blocks / (share * sms))),
                                    on_sm * (tiles * cached_ + finishes * stored_) * (1 + kFit.cache_contention * busy), waiting, contending);

  // Only other blocks overlap a block's first loads, and its last arithmetic.
  const float ends = std::min(computing, moving) / (waves * tiles) * (kFit.ends + kFit.lone_ends / together + kFit.late_ends * (1 - early));
  const float start = kFit.launch + (1 - early) * (kFit.late_launch + kFit.late_set_up * warps * together) + kFit.per_block * share;
  const float overlapped = std::max(computing, moving) + kFit.contention * std::min(computing, moving) * std::min(computing, moving) / std::max(computing, moving);
  return panels_ * (start + overlapped + ends + reduction(design, waves));
}

float CostModel::reduction(const Design& design, float waves) const {
  const float slices = real(design.slices());
  if (design.split == TW_SPLIT_CLUSTER) {
    const float steps = rounded_up(real(design.blocking.staging.size) / real(design.blocking.threads));
    return waves * (kFit.in_cluster + kFit.in_cluster_per_slice * slices + steps * (kFit.in_cluster_per_step + kFit.in_cluster_per_read * slices));
  }
  if (design.split != TW_SPLIT_PARALLEL) return 0;
  return kFit.second_kernel + kFit.second_kernel_per_slice * slices + kFit.second_kernel_per_byte * real(design.scratch_bytes());
}

float least_cycles(Registry kernels, const Problem& problem, const Device& device) {
  // Bounds that hardly any timed design beat by more than the model's error.
  constexpr float kLeastStart = 3500;
  constexpr float kLeastMemory = 1.2F;
  constexpr float kLeastArithmetic = 1.5F;
  float fastest = INFINITY;  // Of a multiply-add, on an SM.
  for (const KernelEntry* entry : kernels) {
    const tw_kernel& kernel = entry->description;
    const bool has_narrow_mma = kernel.math == TW_MATH_MMA && facts_of(kernel.a_type).bits < 64;
    fastest = std::min(fastest, (has_narrow_mma ? kFit.mma_arithmetic : kLeastArithmetic) * real_products(kernel) / peak_of(kernel, device));
  }
  const float products = real(problem.m()) * real(problem.n()) * real(problem.k()) * real(problem.batches());
  const float bytes = real(problem.a.size_bytes() + problem.b.size_bytes() + problem.d.size_bytes());
  return kLeastStart + std::max(kLeastMemory * bytes / bandwidth_of(device), products * fastest / real(device.sm_count));
}

}  // namespace tilewright::skinny
