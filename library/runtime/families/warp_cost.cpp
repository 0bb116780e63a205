#include "runtime/families/warp_cost.hpp"

#include <algorithm>

#include "kernels/warp/params.hpp"
#include "runtime/heuristics/cost.hpp"
#include "runtime/heuristics/fitted.hpp"
#include "runtime/heuristics/peaks.hpp"

namespace tilewright::warp {
namespace {

// A k-tile takes the longer of its arithmetic and its traffic with shared memory, and a share of
// the other. Small parts of a tile therefore multiply more slowly than large ones.
float k_tile_cycles(const tw_kernel& kernel, const Device& device) {
  const auto [m, n, k] = kernel.tile;
  const bool is_simt = kernel.math == TW_MATH_SIMT;
  const int bits = facts_of(kernel.a_type).bits;
  const bool is_complex = kernel.accumulator == TW_CF32 || kernel.accumulator == TW_CF64;
  const float arithmetic = real(m * n * k * (is_complex ? 4 : 1)) / peak_of(kernel, device) * (is_simt ? kWarpFit.simt_arithmetic : kWarpFit.arithmetic);
  const int elements = (m * (kernel.warps.n + 1) + n * (kernel.warps.m + 1)) * k;
  const float traffic = real(elements * bits) / (8 * 128) * (is_simt ? 2 : 1);
  const float contention = is_simt      ? kWarpFit.simt_contention
                           : bits >= 64 ? kWarpFit.f64_contention
                                        : kWarpFit.contention;
  return std::max(arithmetic, traffic) + contention * std::min(arithmetic, traffic);
}

// What a k-tile's loads of one operand take from its arithmetic. Its k lies along its columns.
float loading(const tw_kernel& kernel, const Matrix& operand, int side) {
  const bool transposes = kernel.math == TW_MATH_SIMT && operand.row_major;
  const bool in_vectors = operand.aligned_to(kVectorBytes) || operand.is_likely_aligned();
  const int elements = side * kernel.tile.k;
  return real(operand.bytes(elements)) * (transposes ? kWarpFit.per_transposed_byte : kWarpFit.per_loaded_byte) +
         (in_vectors ? 0 : kWarpFit.per_unaligned_element * real(elements));
}

}  // namespace

float products_per_cycle(const tw_kernel& kernel, const Device& device) {
  const auto [m, n, k] = kernel.tile;
  return real(m * n * k) / k_tile_cycles(kernel, device);
}

TileCost tile_cost(const KernelEntry& entry, const Problem& problem, const Tiling& tiling,
                   const Device& device) {
  const tw_kernel& kernel = entry.description;
  const int blocks_per_sm = static_cast<const Policy*>(entry.policy)->blocks_per_sm;

  // Blocks that share an SM fill each other's waits, for barriers and for loads. Under an SM limit
  // there is only one for each.
  const int most = problem.resources.sm_limit == 0 ? blocks_per_sm : 1;
  const auto blocks = static_cast<int>(
      std::clamp<int64_t>(ceil_div<int64_t>(tiling.tiles(), device.sm_count), 1, most));
  const bool is_simt = kernel.math == TW_MATH_SIMT;
  const float few_warps = (is_simt ? kWarpFit.simt_few_warps : kWarpFit.few_warps) * 32 / real(blocks * kernel.threads);
  const float loads = loading(kernel, problem.a, kernel.tile.m) + loading(kernel, problem.b.transposed(), kernel.tile.n);
  const float k_tile =
      std::max((k_tile_cycles(kernel, device) + loads) * (1 + few_warps) + kWarpFit.barrier / real(blocks),
               kWarpFit.load_latency / real(blocks * std::max(kernel.stages - 1, 1)));
  const int results = kernel.tile.m / problem.products() * kernel.tile.n;
  const float bytes = real(problem.d.bytes(results));
  const float store = kWarpFit.store + kWarpFit.per_stored_byte * bytes + kWarpFit.per_byte_of_thread * bytes / real(kernel.threads);
  const auto reads = [&](int side) {
    return Reads{real(problem.a.bytes(side * kernel.tile.k)) / 128, Reads::kAllDiffer};
  };
  return {.multiply = k_tile,
          .load_alone = 0,
          .a = reads(kernel.tile.m),
          .b = reads(kernel.tile.n),
          .rows_of_zeros = 0,
          .writes = 0,
          .power = 0,
          .start = kWarpFit.start,
          .between = kWarpFit.between_tiles / real(blocks),
          .store = store / (1 + kWarpFit.shared_store * real(blocks - 1)),
          .store_seen = kWarpFit.store_seen,
          .store_partials = kWarpFit.partials + kWarpFit.per_partial_byte * bytes,
          .store_parts = 1,
          .shares_sm = true,
          .blocks_on_sm = blocks};
}

}  // namespace tilewright::warp
