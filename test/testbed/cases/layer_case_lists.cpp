// The cases for block scales and for groups.

#include <algorithm>
#include <array>
#include <numeric>

#include "testbed/cases/case_parts.hpp"
#include "testbed/variants.hpp"

namespace tilewright::test {
namespace {

using Counts = std::vector<int32_t>;

// ---- Block scales

constexpr Storage kAlongTokens{.pitch = Pitch::kPacked, .turned = true};

Case with_blocks(const Storage& of_weights, const Storage& of_tokens, Case product) {
  product.steps.weight_scale = {Span::kBlocks, TW_F32, of_weights};
  product.steps.token_scale = {Span::kBlocks, TW_F32, of_tokens};
  return product;
}

// Three blocks of features and three of k, the last of each partial.
Case ragged_blocks(const Geometry& kernel) {
  return {.m = 2 * 128 + 9, .n = kernel.tile.n + 3, .k = 2 * 128 + 48};
}

Cases both_layouts(const Geometry& kernel) {
  const Case product = ragged_blocks(kernel);
  return tight({with_blocks(kPacked, kPacked, product),
                with_blocks(kPacked, kAlongTokens, product).flipped(),
                with_blocks(kAlongTokens, kAlongTokens, on_reals(product.with_c()))});
}

Cases stored_blocks(const Geometry& kernel) {
  const Case product = in_batches(2, ragged_blocks(kernel));
  Cases cases;
  for (Storage storage : {kAligned, kOdd, {.offset = 1}, {.gap = 1}, {.shared = true}}) {
    cases.push_back(with_blocks(storage, storage, product));
    storage.turned = true;
    cases.push_back(with_blocks(storage, storage, product).flipped());
  }
  return cases;
}

Cases edges_of_blocks(const Geometry& kernel) {
  Cases cases;
  for (const int64_t size : {1, 64, 127, 128, 129, 256, 5 * 128 + 65}) {
    Case deep = ragged_blocks(kernel);
    deep.k = size;
    cases.push_back(with_blocks(kPacked, kAlongTokens, deep));
    Case wide = ragged_blocks(kernel);
    wide.m = size;
    cases.push_back(with_blocks(kPacked, kPacked, wide).flipped());
  }
  Case deep = ragged_blocks(kernel);
  deep.k = 128 * (2 * kernel.stages + 33) + 1;  // More scales than a warp has lanes.
  cases.push_back(with_blocks(kPacked, kPacked, on_clusters(1, kernel, deep)));
  for (const tw_split mode : kSplitModes) {
    cases.push_back(with_blocks(kPacked, kAlongTokens, deep.split_in(4, mode)));
  }
  return cases;
}

// ---- Groups

// The case with groups of these sizes, and with `spare` tokens after them.
Case of_sizes(Counts sizes, Case product, int32_t spare = 0) {
  std::partial_sum(sizes.begin(), sizes.end(), sizes.begin());
  product.n = sizes.back() + spare;
  return in_groups(sizes, product);
}

// Each also runs row-major, with every value its group's own, and with C as D: a tile that strays
// into the next group then adds C twice.
void add_two_ways(Cases& cases, const Case& product) {
  cases.push_back(product);
  cases.push_back(with(all_steps(TW_SILU, TW_BF16), in_place(product.with_c())).flipped());
}

Cases uneven_groups(const Geometry& kernel) {
  const int32_t tile = kernel.tile.n;
  const Case product = ragged(kernel, 2, 1, 2);
  Cases cases;
  add_two_ways(cases, of_sizes({0, 1, tile + 1, 0, 0, tile - 1, 3}, product));
  cases.push_back(of_sizes({5, tile, 2}, product.stored(kPacked), tile / 2 + 1));
  return tight(cases);
}

Cases sizes_of_groups(const Geometry& kernel) {
  const int32_t tile = kernel.tile.n;
  const Case product = ragged(kernel, 2, 1, 1);
  Cases cases;
  for (const Counts& sizes : {Counts{tile + 5},
                              {tile, tile, 2 * tile},
                              {1, 1, 1, 1},
                              {0, 0, 0, 7, 0, 0},
                              {7, 8, 9, 15, 16, 17, 63, 64, 65},
                              {1, 5 * tile + 3, 0, 2}}) {
    add_two_ways(cases, of_sizes(sizes, product));
  }
  for (const Counts& sizes : {Counts{0}, {0, 0, 0}, {tile}, {3, 0, tile - 4}}) {
    add_two_ways(cases, of_sizes(sizes, product, tile + 1));
  }
  cases.push_back(of_sizes({3, tile + 1, 1}, product.stored(kOdd), 2));
  return cases;
}

// A warp or a block that scans the ends takes them in several rounds.
Cases many_groups(const Geometry& kernel) {
  const Case product{.m = 24, .k = 32};
  Cases cases;
  for (const int count : {32, 33, 70, 257, 1100}) {
    Counts sizes(count);
    // Each group costs the reference a launch, so most of the many are empty.
    for (int i = 0; i < count; i += count / 40 + 1) sizes[i] = i * 7 % 5;
    sizes[count / 2] = kernel.tile.n + 2;
    sizes.back() = 3;
    const Case own = of_sizes(sizes, product, count % 2);
    cases.push_back(count == 70 ? on_clusters(1, kernel, own.with_c()).flipped() : own);
  }
  return cases;
}

Cases bad_ends(const Geometry& kernel) {
  Case product = ragged(kernel, 2, 1, 1);
  const int32_t tokens = 2 * kernel.tile.n + 5;
  product.n = tokens;
  Counts forgetful(70, 1);  // The largest end must be remembered from round to round.
  forgetful[3] = 9;
  forgetful.back() = tokens - 1;
  Cases cases;
  for (const Counts& ends : {Counts{9, 4, tokens - 2, 11},
                             {-1, INT32_MIN, 6, -6, tokens},
                             {3, tokens + 1, tokens + 500},
                             {INT32_MAX, INT32_MIN, INT32_MAX},
                             {-3, -2},
                             forgetful}) {
    add_two_ways(cases, in_groups(ends, product));
  }
  return tight(cases);
}

// Each block takes tiles of several groups in turn, and some blocks of a cluster have no rows.
Cases groups_in_clusters(const Geometry& kernel) {
  const int32_t tile = kernel.tile.n;
  Cases cases;
  for (const tw_shape cluster : clusters_of(kernel)) {
    Case product = of_sizes({tile + 1, 0, 3, 2 * tile + 1},
                            {.m = 3L * kernel.tile.m, .k = (kernel.stages + 1L) * kernel.tile.k});
    product.cluster = cluster;
    product.sm_limit = 2L * cluster.m * cluster.n;
    product.constant = TW_CONSTANT_A;
    cases.push_back(product);
    product.sm_limit = 0;
    product.tile_width = whole_width(kernel) == 0 ? 0 : width_unit(kernel);
    cases.push_back(in_place(product.with_c()));
  }
  return cases;
}

// The workspace holds copies of only a few groups' weights, or of less than one tile of them.
Cases groups_in_panels(const Geometry& kernel) {
  const int32_t tokens = kernel.tile.n + 40;
  Case product = ragged(kernel, 1, 1, 2).with_c();
  product.n = tokens;
  product.a = kOdd;
  Counts forgetful(70, 1);  // A panel must know the largest end of all the groups before it.
  forgetful[3] = 9;
  forgetful[40] = 20;
  forgetful.back() = tokens - 1;
  Cases cases{in_workspace(0.3, in_groups({5, 5, 17, 30, tokens}, product)),
              in_workspace(0.1, in_groups(forgetful, product)).flipped()};
  if (!has_block_scales(*kernel.described)) {
    cases.push_back(in_workspace(0.1, in_groups({7, tokens}, product)));
  }
  return cases;
}

bool repacks_groups(const tw_kernel& kernel) {
  return is_grouped(kernel) && repacks_odd_lines(kernel);
}

constexpr auto kLayerLists = std::to_array<CaseList>({
    {"L0_both_layouts_of_block_scales", both_layouts, has_block_scales},
    {"L0_uneven_groups", uneven_groups, is_grouped},
    {"L0_bad_ends", bad_ends, is_grouped},
    {"L1_stored_block_scales", stored_blocks, has_block_scales},
    {"L1_edges_of_blocks", edges_of_blocks, has_block_scales},
    {"L1_sizes_of_groups", sizes_of_groups, is_grouped},
    {"L1_many_groups", many_groups, is_grouped},
    {"L1_groups_in_clusters", groups_in_clusters, is_grouped},
    {"L1_groups_in_panels", groups_in_panels, repacks_groups},
});

}  // namespace

std::span<const CaseList> layer_case_lists() { return kLayerLists; }

}  // namespace tilewright::test
