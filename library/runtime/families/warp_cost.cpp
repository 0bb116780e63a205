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

TileCost tile_cost(const KernelEntry& entry, const Problem& problem, const Tiling& /*tiling*/,
                   const Device& device) {
  const tw_kernel& kernel = entry.description;
  const int blocks_per_sm = static_cast<const Policy*>(entry.policy)->blocks_per_sm;

  const bool is_simt = kernel.math == TW_MATH_SIMT;
  const float multiply = k_tile_cycles(kernel, device) + kWarpFit.per_warp * real(kernel.threads) / 32 + loading(kernel, problem.a, kernel.tile.m) +
                         loading(kernel, problem.b.transposed(), kernel.tile.n);
  const float warps = real(kernel.threads) / 32;
  const auto rows = std::min<int64_t>(kernel.tile.m / problem.products(), problem.m());
  const float bytes = real(problem.d.bytes(rows * std::min<int64_t>(kernel.tile.n, problem.n())));
  const float of_thread = real(sum_bytes(kernel.accumulator) * kernel.tile.m * kernel.tile.n) / real(kernel.threads);
  const auto reads = [&](int side, int64_t extent) {
    const int64_t elements = std::min<int64_t>(side, extent) * kernel.tile.k;
    return Reads{real(problem.a.bytes(elements)) / 128, Reads::kAllDiffer};
  };
  const float lone = (is_simt ? kWarpFit.simt_alone : kWarpFit.alone) * multiply * 4 / std::min(warps, 4.0F + kWarpFit.x2 * 2) + (is_simt ? kWarpFit.simt_barrier : kWarpFit.barrier);
  return {.multiply = multiply,
          .load_alone = std::max(lone, (is_simt ? kWarpFit.simt_load_latency : kWarpFit.load_latency) / real(std::max(kernel.stages - 1, 1))),
          .a = reads(kernel.tile.m, problem.m()),
          .b = reads(kernel.tile.n, problem.n()),
          .rows_of_zeros = 0,
          .writes = 0,
          .power = 0,
          .start = 0,
          .between = kWarpFit.between_tiles * warps + (problem.d.aligned_to(kVectorBytes) ? kWarpFit.per_stored_byte : kWarpFit.per_unaligned_byte) * bytes,
          .store = kWarpFit.tile_wait + kWarpFit.per_byte_of_thread * of_thread,
          .store_seen = 1,
          .store_partials = 0,
          .store_parts = 1,
          .shares_sm = true,
          // Under an SM limit there is only one block for each.
          .blocks_on_sm = problem.resources.sm_limit == 0 ? blocks_per_sm : 1};
}

}  // namespace tilewright::warp
