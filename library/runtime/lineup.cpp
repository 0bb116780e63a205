#include "runtime/lineup.hpp"

#include <algorithm>

#include "runtime/cost.hpp"

namespace tilewright {
namespace {

std::vector<const KernelEntry*> kernels_for(Lineup::Kind kind, const Device& device,
                                            Registry registry) {
  std::vector<const KernelEntry*> kernels;
  // Families round their sums differently, so only one of them can keep results the same.
  tw_math oldest = TW_MATH_SIMT;
  for (const KernelEntry* entry : registry) {
    const tw_kernel& kernel = entry->description;
    if (!kind.signature.is_of(kernel) || !runs_on(kernel, device)) continue;
    if (kind.batch_invariant) oldest = std::max(oldest, kernel.math);
    if (blocks_in(kernel.cluster) <= kind.largest_cluster) kernels.push_back(entry);
  }
  std::erase_if(kernels, [&](const auto* entry) { return entry->description.math < oldest; });
  return kernels;
}

// Of the first ones.
Outlines outlines_of(Registry entries, const Device& device) {
  Outlines outlines{};
  for (size_t lane = 0; lane < kLanes; ++lane) {
    const KernelEntry& entry = *entries[std::min(lane, entries.size() - 1)];
    const tw_kernel& kernel = entry.description;
    const bool narrows_m = kernel.least_tile.m < kernel.tile.m;
    outlines.rows[lane] = real(narrows_m ? kernel.tile.n : kernel.tile.m);
    outlines.widest[lane] = real(narrows_m ? kernel.tile.m : kernel.tile.n);
    outlines.depth[lane] = real(kernel.tile.k);
    outlines.products_per_cycle[lane] = entry.family->products_per_cycle(kernel, device);
    outlines.narrows[lane] = width_of(kernel.tile, kernel) != 0;
    outlines.narrows_m[lane] = narrows_m;
    outlines.loads_vectors[lane] = kernel.alignment >= kVectorBytes;
    outlines.in_use[lane] = lane < entries.size();
  }
  return outlines;
}

}  // namespace

Lineup::Kind::Kind(const Problem& problem)
    : signature(problem),
      batch_invariant(problem.batch_invariant),
      largest_cluster(problem.resources.sm_limit == 0
                          ? kLargestCluster
                          : std::min<int64_t>(problem.resources.sm_limit, kLargestCluster)) {}

Lineup::Lineup(Kind kind, const Device& device, Registry registry)
    : Lineup(kernels_for(kind, device, registry), device) {}

Lineup::Lineup(std::vector<const KernelEntry*> entries, const Device& device)
    : kernels(std::move(entries)) {
  for (size_t i = 0; i < kernels.size(); i += kLanes) {
    outlines.push_back(outlines_of(Registry(kernels).subspan(i), device));
  }
}

}  // namespace tilewright
