// The host half of the simt family.
#include "kernels/simt/params.hpp"
#include "runtime/family.hpp"

namespace tilewright::simt {
namespace {

Pace pace(const KernelEntry& entry, const Problem& problem, const Tiling& /*tiling*/,
          const Device& /*device*/) {
  const tw_kernel& kernel = entry.description;
  const auto [m, n, k] = kernel.tile;
  // For each k, a thread's multiply-adds share the issue slots with its reads of shared memory.
  const auto issued = static_cast<float>(k * (m * n + 16 * kernel.threads));
  const float lanes = kernel.accumulator == TW_F64 ? 64 : 128;
  const float store = 1000 + static_cast<float>(problem.d.bytes(m * n)) / 16;
  const auto reads = [&](int side) {
    return Reads{static_cast<float>(problem.a.bytes(side * kernel.tile.k)) / 64, Reads::kAllDiffer};
  };
  return {.multiply = issued / lanes,
          .load_alone = 800,  // It reads only one step ahead.
          .a = reads(m),
          .b = reads(n),
          .power = 0,
          .start = 0,
          .store = store,
          .store_seen = store,
          .store_sums = 0,
          .store_parts = 1,
          .shares_sm = true};
}

void launch(const KernelEntry& entry, const Problem& problem, const Tiling& tiling,
            const Schedule& schedule, const Partials& partials, const Queue& queue) {
  const Params params{.a = problem.a.view(),
                      .b = problem.b.view(),
                      .output = problem.output(),
                      .partials = partials,
                      .schedule = schedule,
                      .k = static_cast<int>(problem.k())};
  Launcher(grid_of(entry, tiling.blocks(), schedule), queue).launch(&params);
}

}  // namespace

const Family kFamily{.products_per_cycle = [](const tw_kernel&, const Device&) { return 100.0F; },
                     .pace = pace,
                     .splits_in_cluster = [](const KernelEntry&) { return false; },
                     .launch = launch,
                     .repack = nullptr};

}  // namespace tilewright::simt
