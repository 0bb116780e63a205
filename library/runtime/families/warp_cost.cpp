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
  const float arithmetic = real(m * n * k * (is_complex ? 4 : 1)) / peak_of(kernel, device);
  const int elements = (m * (kernel.warps.n + 1) + n * (kernel.warps.m + 1)) * k;
  const float traffic = real(elements * bits) / (8 * 128) * (is_simt ? 2 : 1);
  const float contention = is_simt      ? kWarpFit.simt_contention
                           : bits >= 64 ? kWarpFit.f64_contention
                                        : kWarpFit.contention;
  return std::max(arithmetic, traffic) + contention * std::min(arithmetic, traffic);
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
  const float k_tile =
      std::max(k_tile_cycles(kernel, device) + (blocks < 2 ? kWarpFit.lone_wait : 0),
               kWarpFit.load_latency / real(blocks * std::max(kernel.stages - 1, 1)));
  const int results = kernel.tile.m / problem.products() * kernel.tile.n;
  const float store = 1000 + real(problem.d.bytes(results)) / 16;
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
          .start = kWarpFit.load_latency,
          .between = kWarpFit.load_latency,
          .store = store,
          .store_seen = 1 / real(blocks_per_sm),
          .store_partials = 0,
          .store_parts = 1,
          .shares_sm = true,
          .blocks_on_sm = blocks};
}

}  // namespace tilewright::warp
