// What the lists of cases are built from.
#pragma once

#include <utility>

#include "testbed/cases/case_lists.hpp"

namespace tilewright::test {

inline int64_t cluster_size(const Geometry& kernel) {
  return int64_t{kernel.cluster.m} * kernel.cluster.n;
}

// Whether it reads copies of operands whose pitch is kOdd.
inline bool repacks_odd_lines(const tw_kernel& kernel) {
  return kernel.alignment > std::max(tw_type_bits(kernel.a_type) / 8, 1);
}

// Whole clusters of tiles, and whole k-tiles.
inline Case whole(const Geometry& kernel, int64_t down, int64_t across, int64_t k_tiles) {
  return {.m = down * kernel.cluster.m * kernel.tile.m,
          .n = across * kernel.cluster.n * kernel.tile.n,
          .k = k_tiles * kernel.tile.k};
}

// The same count of clusters and k-tiles, with odd sizes. In the last cluster only one block has
// work.
inline Case ragged(const Geometry& kernel, int64_t down = 2, int64_t across = 2,
                   int64_t k_tiles = 3) {
  Case product = whole(kernel, down - 1, across - 1, k_tiles - 1);
  product.m += kernel.tile.m - 3;
  product.n += kernel.tile.n / 2 | 1;
  product.k += kernel.tile.k / 2 | 1;
  return product;
}

// Reading C changes the path that results take, so most cases run both ways.
inline void add_both(Cases& cases, const Case& product) {
  cases.push_back(product);
  cases.push_back(product.with_c());
}

inline Case in_place(Case product) {
  product.in_place = true;
  return product;
}

inline Case on_reals(Case product) {
  product.data = Data::kReals;
  product.alpha = 0.7;
  if (product.beta != 0) product.beta = -1.3;
  return product;
}

// Only so many clusters run at once, so each takes several tiles or slices in turn.
inline Case on_clusters(int64_t count, const Geometry& kernel, Case product) {
  const bool meets = product.split == TW_SPLIT_CLUSTER;
  product.sm_limit = count * cluster_size(kernel) * (meets ? product.split_count : 1);
  return product;
}

inline Case in_workspace(Case product) {
  product.workspace = true;
  return product;
}

// With only this share of the scratch memory that it would take.
inline Case in_workspace(double share, Case product) {
  product.workspace_share = share;
  return in_workspace(product);
}

inline Case with_scalars_on_device(Case product) {
  product.alpha_on_device = product.beta_on_device = true;
  return product;
}

inline Case with(const Steps& steps, Case product) {
  product.steps = steps;
  return product;
}

inline Case in_batches(int64_t count, Case product) {
  product.batches = count;
  return product;
}

inline Case in_groups(std::vector<int32_t> ends, Case product) {
  product.ends = std::move(ends);
  return product;
}

// Every step, with values of one type that are stored in one way.
inline Steps all_steps(tw_activation activation, tw_type type = TW_F32,
                       const Storage& storage = kAligned) {
  return {.weight_scale = {Span::kFeatures, type, storage},
          .token_scale = {Span::kTokens, type, storage},
          .bias = {Span::kFeatures, type, storage},
          .activation = activation,
          .amax = 0.0F,
          .d_scale = {Span::kTensor, type, storage}};
}

inline Cases tight(Cases cases) {
  for (Case& each : cases) each.tight = true;
  return cases;
}

// Three batches, the second and third aligned only to their elements.
inline Case by_pointers(const Geometry& kernel, int64_t k_tiles = 2) {
  Case product = ragged(kernel, 2, 1, k_tiles).stored({.gap = 1});
  product.batches = 3;
  product.pointers = true;
  return product;
}

}  // namespace tilewright::test
