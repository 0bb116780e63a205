#include "runtime/heuristics/coarse_cost.hpp"

#include <algorithm>

#include "runtime/algorithms/tiled/copies.hpp"
#include "runtime/heuristics/cost.hpp"

namespace tilewright {
namespace {

// Fitted to keep the full model's choice near the top. These are cycles.
constexpr float kRoughPerRead = 0.0473;       // Of an element from the cache, if all SMs read.
constexpr float kRoughPerReceived = 0.015;    // And if none of the others do.
constexpr float kRoughPerUnaligned = 0.0675;  // Of a whole tile that threads load.
constexpr float kRoughPerCopied = 0.0219;     // The same, where its lines are whole words.
constexpr float kRoughUnalignedStep = 428;
constexpr float kRoughPerStep = 45.2;
constexpr float kRoughStepSharingBoth = 21.5;  // Operands, in a cluster.
constexpr float kRoughPerTile = 610;
constexpr float kRoughPerResult = 0.0679;
constexpr float kRoughPerSum = 0.072;
constexpr float kRoughPerBusy = 697;
constexpr float kRoughWaitForRoom = 577;
constexpr float kRoughLoneStart = 524;
constexpr float kRoughPerCut = 0.0259;  // For a byte of D, divided by a cluster's side.
constexpr float kRoughSplit = 198;
constexpr float kRoughSplitOfCluster = 52.3;
constexpr float kRoughSplitPerSum = 0.57;
constexpr float kRoughSplitPerUsed = 0.313;     // A sum that lies within D.
constexpr float kRoughSplitPerResult = 0.0941;  // Of an SM's share of D.
constexpr float kRoughGlancePerRead = 0.0345;
constexpr float kRoughGlancePerSum = 0.0121;
constexpr float kRoughGlanceSplit = 3100;

// Factors.
constexpr float kRoughPartSectors = 1.32;
constexpr float kRoughFirstRead = 0.189;  // Of a step's reads.
constexpr float kRoughZeros = 1.62;       // The same, for the part of the last step beyond k.
constexpr float kRoughGlanceUnaligned = 1.23;
constexpr float kRoughGlanceNarrowing = 0.79;
constexpr float kRoughMergingReach = 6.89;
constexpr float kRoughStraddledReach = 0.322;
constexpr float kRoughReachInCluster = 0.352;
constexpr float kRoughUneven = 0.311;
constexpr float kRoughContention = 0.425;
constexpr float kRoughSplitSteps = 1.22;

constexpr int kInstructionSpan = 56;  // A tile that is narrowed by more multiplies no faster.
constexpr int kInstructionRows = 64;
constexpr int kNarrowestSpread = 16;  // To give more SMs less than this gains nothing.

// Beside the 16-bit elements for which the constants were fitted.
float size_of_elements(const Matrix& operand, const tw_kernel& kernel) {
  return real(facts_of(operand.type).bits) / (splits_operands(kernel) ? 8 : 16);
}

RoughReading reads_of(const Matrix& operand) {
  // One that is not even aligned to 16 bytes is repacked.
  const bool in_part = operand.aligned_to(kVectorBytes) && !operand.aligned_to(kSectorBytes);
  if (in_part) return {.cycles = kRoughPerRead * kRoughPartSectors, .reach = 0};
  return {.cycles = kRoughPerRead,
          .reach = operand.aligned_to(kCacheLineBytes) ? kRoughMergingReach : kRoughStraddledReach};
}

// The bytes of D in cache lines that may leave before a second cluster has written its part.
float bytes_cut(const Matrix& d, const Device& device) {
  if (d.aligned_to(kCacheLineBytes)) return 0;
  const float bytes = real(d.size_bytes());
  const float leaving = bytes / (bytes + 2 * real(device.cache_bytes));
  return bytes * leaving * (d.aligned_to(kSectorBytes) ? 0.25F : 1);
}

// How a kernel meets m or n.
struct Side {
  float extent;
  float tile;
  RoughReading reading;
  const Lanes& blocks;  // Of a cluster.
};

// What a glance sees of a problem. All but the number of panels are for one.
struct Extent {
  float m;
  float n;
  float batches;
  float panels;
  float repacking;
  float per_read;
};

}  // namespace

RoughModel::RoughModel(const Problem& problem, const TiledPlan& wanted, const Device& device)
    : problem_(problem),
      device_(device),
      wanted_width_(wanted.blocking.tile_width),
      places_(real(device.resident_clusters(1, problem.resources.sm_limit))),
      per_split_(wanted.split.mode == TW_SPLIT_NONE ? kNever : kRoughSplit),
      reads_of_a_(reads_of(problem.a)),
      reads_of_b_(reads_of(problem.b)),
      cut_writes_(kRoughPerCut * bytes_cut(problem.d, device)),
      copies_words_(problem.operands_are_made_of(kWordBytes)),
      per_unaligned_(copies_words_ ? kRoughPerCopied : kRoughPerUnaligned) {}

[[gnu::flatten]] std::vector<Lanes> RoughModel::glance(const Lineup& lineup,
                                                       PanelChooser& chooser) const {
  // One kernel's panels stand for those of all that load in the same way.
  const auto extent_if = [&](bool loads_vectors) {
    const auto kernel = std::ranges::find(lineup.kernels, loads_vectors, [](const auto* entry) {
      return entry->description.alignment >= kVectorBytes;
    });
    if (kernel == lineup.kernels.end()) return Extent{};
    const Panel panel = chooser.choose((*kernel)->description);
    return Extent{
        real(panel.m),
        real(panel.n),
        real(panel.batches),
        panels_in(problem_, panel),
        real(panel.k_ranges) * repacking(problem_, panel, device_),
        (kRoughGlancePerRead + (loads_vectors ? 0 : kRoughGlanceUnaligned * per_unaligned_)) *
            size_of_elements(problem_.a, (*kernel)->description)};
  };
  const Extent by_vectors = extent_if(true);
  const Extent by_threads = extent_if(false);

  std::vector<Lanes> glances(lineup.outlines.size());
  std::ranges::transform(lineup.outlines, glances.begin(), [&](const Outlines& tile) {
    const auto extent = [&](float Extent::* field) {
      return tile.loads_vectors ? all_lanes(by_vectors.*field) : all_lanes(by_threads.*field);
    };
    const Lanes rows = tile.narrows_m ? extent(&Extent::n) : extent(&Extent::m);
    const Lanes columns = tile.narrows_m ? extent(&Extent::m) : extent(&Extent::n);
    const Lanes across = rounded_up(rows / tile.rows) * extent(&Extent::batches) / places_;
    const Lanes waves = across * rounded_up(columns / tile.widest);
    const Lanes depth = rounded_up(real(problem_.k()) / tile.depth) * tile.depth;
    const auto tile_cycles = [&](Lanes width) {
      const Lanes multiply =
          tile.rows / tile.products_per_cycle * most(width, kRoughGlanceNarrowing * tile.widest);
      return depth * most(multiply, extent(&Extent::per_read) * (least(rows, tile.rows) + width));
    };
    const Lanes sums = tile.rows * tile.widest;
    const Lanes narrowed = tile.narrows ? columns * across / rounded_up(waves) : tile.widest;
    const Lanes split = kRoughSplitSteps * waves * tile_cycles(columns * across / waves) +
                        per_split_ + kRoughGlanceSplit + kRoughSplitPerSum * sums;
    const Lanes cycles = least(rounded_up(waves) * tile_cycles(narrowed), split) +
                         kRoughGlancePerSum * sums + extent(&Extent::repacking);
    return tile.in_use ? extent(&Extent::panels) * cycles : all_lanes(kNever);
  });
  return glances;
}

[[gnu::flatten]] std::array<Sketches, 2> RoughModel::sketch(const KernelEntry& entry,
                                                            const Panel& panel,
                                                            const Clusters& clusters) const {
  const tw_kernel& kernel = entry.description;
  const tw_shape tile = tile_of(kernel, wanted_width_);
  const bool narrows_m = kernel.least_tile.m < kernel.tile.m;
  const Side m{real(panel.m), real(tile.m), reads_of_a_, clusters.m};
  const Side n{real(panel.n), real(tile.n), reads_of_b_, clusters.n};
  const Side& rigid = narrows_m ? n : m;
  const Side& narrow = narrows_m ? m : n;

  const Lanes places = most(clusters.places, all_lanes(1));
  const Lanes blocks = clusters.m * clusters.n;
  const Lanes along = narrow.extent / narrow.blocks;  // For each block of a cluster.
  const Lanes across = rounded_up(rigid.extent / (rigid.tile * rigid.blocks)) * real(panel.batches);
  const Lanes fewest = across * rounded_up(along / narrow.tile);

  // Tiles that start in the middle of a sector are slower to load and to store.
  const int least_width = narrows_m ? kernel.least_tile.m : kernel.least_tile.n;
  const bool contiguous = narrows_m || kernel.op_b != TW_OP_N;
  const float unit = wanted_width_ != 0 ? narrow.tile : real(least_width * (contiguous ? 2 : 1));
  // The narrowest tiles that come to no more than so many.
  const auto width_for = [&](Lanes tiles) {
    const Lanes width = most(along / rounded_down(tiles / across), all_lanes(kNarrowestSpread));
    return least(rounded_up(width / unit) * unit, all_lanes(narrow.tile));
  };

  const float depth = real(tile.k);
  const float steps = real(ceil_div<uint32_t>(problem_.k(), tile.k));
  const float rows = std::min(rigid.extent, rigid.tile);
  const float sums = rigid.tile * narrow.tile;
  const float per_column = depth * rigid.tile / entry.family->products_per_cycle(kernel, device_);
  const float least_multiplied =
      std::max(narrow.tile - kInstructionSpan, std::min<float>(narrow.tile, kInstructionRows));
  const float line = depth * size_of_elements(problem_.a, kernel);
  const float by_threads = kernel.alignment >= kVectorBytes
                               ? 0
                               : line * per_unaligned_ * real(kernel.tile.m + kernel.tile.n) +
                                     (copies_words_ ? 0 : kRoughUnalignedStep);
  // Unless they are multicast, requests are merged on their way, the more so the fewer tiles
  // differ.
  const auto reads_for = [&](const Side& side, Lanes sharers) {
    const Lanes reach =
        side.reading.reach * (blocks > 1 ? all_lanes(kRoughReachInCluster) : all_lanes(1));
    return line * side.reading.cycles /
           (sharers > 1 ? sharers : 1 + reach * (side.tile / side.extent));
  };
  const Lanes read_of_rows = reads_for(rigid, narrow.blocks) * rows;
  const Lanes read_of_column = reads_for(narrow, rigid.blocks);
  const Lanes share = blocks / real(device_.sm_count);
  const float panels = panels_in(problem_, panel);
  const Lanes fixed =
      (clusters.places > 0 ? Lanes{} : all_lanes(kNever)) + kRoughLoneStart / blocks +
      (real(panel.k_ranges) * repacking(problem_, panel, device_) + kRoughPerSum * sums);
  const float results_of_sm = m.extent * n.extent / real(device_.sm_count);
  const Lanes meeting = per_split_ + kRoughSplitPerSum * sums +
                        kRoughSplitPerResult * results_of_sm +
                        (blocks > 1 ? all_lanes(kRoughSplitOfCluster) : Lanes{});
  const Lanes per_step =
      kRoughPerStep +
      (least(clusters.m, clusters.n) > 1 ? all_lanes(kRoughStepSharingBoth) : Lanes{});
  const float first_reads = kRoughFirstRead + kRoughZeros * (steps - real(problem_.k()) / depth);

  const auto sketch_at = [&](Lanes width) {
    const Lanes tiles = across * rounded_up(along / width);
    const Lanes multiply = per_column * most(width, all_lanes(least_multiplied));
    const Lanes read = read_of_rows + read_of_column * width;
    const Lanes store = kRoughPerResult * rows * width;
    const Lanes alone = most(line * kRoughPerReceived * (rows + width), all_lanes(by_threads));
    const auto tile_cycles = [&](Lanes busy) {
      const Lanes load =
          most((busy > 0.5F ? busy + kRoughUneven * (1 - busy) : busy) * read, alone);
      return steps * (most(multiply, load) + kRoughContention * least(multiply, load) + per_step) +
             store + kRoughPerTile;
    };
    const Lanes busy = least(tiles, places) * share;
    const Lanes whole = rounded_up(tiles / places) * tile_cycles(busy) +
                        (kRoughPerBusy + first_reads * read) * busy +
                        (2 * tiles > places ? all_lanes(kRoughWaitForRoom) : Lanes{});
    const Lanes split = kRoughSplitSteps * tiles / places * tile_cycles(places * share) + store +
                        meeting + kRoughSplitPerUsed * rows * width;
    const Lanes cuts = cut_writes_ / (clusters.m * (narrows_m ? width : all_lanes(m.tile)));
    return Sketches{panels * (fixed + least(whole, split)) + cuts, width};
  };

  const Lanes full = least(rounded_up(fewest / places) * places, all_lanes(real(kMostWork)));
  const Lanes slices = most(rounded_down(places / fewest), all_lanes(1));
  const Sketches filling = sketch_at(width_for(most(full, fewest)));
  Sketches wider = sketch_at(width_for(slices > 1 ? rounded_down(places / slices) : fewest));
  wider.cycles = wider.widths == filling.widths ? all_lanes(kNever) : wider.cycles;
  return {filling, wider};
}

}  // namespace tilewright
