#include "testbed/random/random_cases.hpp"

#include <algorithm>
#include <bit>

#include "testbed/cases/case_lists.hpp"
#include "testbed/environment.hpp"
#include "testbed/excuses.hpp"
#include "testbed/variants.hpp"

namespace tilewright::test {
namespace {

int64_t next_prime(int64_t number) {
  for (int64_t factor = 2; factor * factor <= number; ++factor) {
    if (number % factor == 0) return next_prime(number + 1);
  }
  return number;
}

// Faults gather at the edges of tiles, and of the vectors and instructions within them.
int64_t draw_side(int64_t tile, int64_t most_tiles, Dice& dice) {
  if (dice.one_in(12)) return dice.one_in(12) ? 0 : 1;
  const int64_t side = dice.up_to(tile * most_tiles);
  if (dice.one_in(2)) return dice.one_in(3) ? next_prime(side) : side;
  const int64_t unit = dice.one_in(3) ? int64_t{4} << dice.up_to(4) : tile;
  return (side + unit - 1) / unit * unit + dice.one_of({-1, 0, 0, 1});
}

// Beside a huge side the others are tiny, so that no case takes the reference long.
Case with_one_huge_side(const tw_kernel& kernel, Dice& dice) {
  Case product{.m = dice.of_bits(6), .n = dice.of_bits(6), .k = dice.of_bits(6)};
  switch (dice.up_to(is_grouped(kernel) ? 3 : 4)) {
    case 1: product.m = 4096 + dice.of_bits(19); break;
    case 2: product.n = 4096 + dice.of_bits(19); break;
    case 3: product.k = 4096 + dice.up_to(dice.one_in(4) ? 28000 : 4096); break;
    default:
      product = {.m = dice.up_to(9), .n = dice.up_to(9), .k = dice.up_to(9)};
      product.batches = dice.one_in(8) ? 65530 + dice.up_to(12) : 100 + dice.of_bits(12);
  }
  return product;
}

// A skinny kernel's blocks take their shape from the product, so its paths change with the kind of
// product and not at the edges of its own tile.
Case draw_skinny_sizes(Dice& dice) {
  Case product{.m = dice.of_bits(5), .n = dice.of_bits(5), .k = dice.of_bits(6)};
  switch (dice.up_to(6)) {
    case 1: product.batches = dice.of_bits(13); break;
    case 2: product.k = dice.of_bits(14); break;
    case 3: product.m = dice.of_bits(16); break;
    case 4: product = {.m = dice.of_bits(11), .n = dice.of_bits(4), .k = dice.of_bits(11)}; break;
    case 5: product = {.m = dice.of_bits(9), .n = dice.of_bits(9), .k = dice.of_bits(8)}; break;
    default:
      product = {.m = dice.of_bits(7),
                 .n = dice.up_to(2),
                 .k = dice.of_bits(9),
                 .batches = dice.of_bits(9)};
  }
  if (dice.one_in(2)) std::swap(product.m, product.n);
  if (product.batches == 1 && dice.one_in(6)) product.batches = 1 + dice.up_to(4);
  if (dice.one_in(100)) product.*dice.one_of({&Case::m, &Case::n, &Case::k, &Case::batches}) = 0;
  return product;
}

Case draw_sizes(const tw_kernel& kernel, Dice& dice) {
  if (dice.one_in(50)) return with_one_huge_side(kernel, dice);
  if (is_skinny(kernel)) return draw_skinny_sizes(dice);
  const bool fills_the_gpu = dice.one_in(60);
  const auto side = [&](int64_t tile) {
    return draw_side(tile, fills_the_gpu ? 28 : dice.one_of({1, 2, 3, 5, 9}), dice);
  };
  Case product{.m = side(kernel.tile.m / rows_per_feature(kernel)), .n = side(kernel.tile.n)};
  const int k_tiles = fills_the_gpu ? 6 : dice.one_of({1, 2, 4, 9, 2 * kernel.stages + 1});
  product.k = draw_side(kernel.tile.k, k_tiles, dice);
  if (!fills_the_gpu && dice.one_in(4)) product.batches = dice.one_in(40) ? 0 : 1 + dice.up_to(4);
  return product;
}

void draw_storage(const tw_kernel& kernel, Case& product, Dice& dice) {
  // One matrix that is not aligned changes the path of its partner too, so half the pairs are.
  for (const auto& pair : {std::array{&product.a, &product.b}, {&product.c, &product.d}}) {
    const bool aligned = dice.one_in(2);
    for (Storage* storage : pair) {
      *storage = dice.storage(storage != &product.d);
      if (aligned) *storage = {.shared = storage->shared, .padding = 16 * (dice.up_to(4) - 1)};
    }
  }
  if (is_skinny(kernel) && dice.one_in(3))
    product = product.stored(kPacked);  // Its lines are joined.
  for (Storage* operand : {&product.a, &product.b}) {
    operand->turned = kernel.any_layout != 0 && dice.one_in(is_skinny(kernel) ? 2 : 4);
    operand->conjugated = dice.one_in(3);  // Real kernels must take no notice.
  }
  product.in_place = dice.one_in(3);
  product.pointers = dice.one_in(8);
  product.constant = static_cast<tw_constant>(dice.one_in(4) ? dice.up_to(3) : 0);
}

void draw_numbers(Case& product, Dice& dice) {
  product.seed = dice.up_to(1'000'000);
  product.data = dice.one_in(4) ? Data::kReals : Data::kIntegers;
  const bool rounds = product.data == Data::kReals;
  product.alpha = dice.one_of({1.0, 1.0, -1.0, 3.0, rounds ? 0.7 : 0.5});
  product.alpha_imag = dice.one_of({0.0, 1.0, -0.5});
  if (dice.one_in(50)) product.alpha = product.alpha_imag = 0;
  product.beta = dice.one_of({0.0, 0.0, 1.0, rounds ? -1.3 : -0.5});
  product.beta_imag = dice.one_of({0.0, 0.0, 2.0});
  product.alpha_on_device = dice.one_in(6);
  product.beta_on_device = dice.one_in(6);
}

// Some ends are out of order, negative or too large.
std::vector<int32_t> draw_many_ends(int64_t tokens, Dice& dice) {
  std::vector<int32_t> ends(dice.of_bits(tokens > 4096 ? 3 : 6));
  for (int32_t& end : ends) end = static_cast<int32_t>(dice.up_to(tokens + 1) - 1);
  std::ranges::sort(ends);
  if (dice.one_in(4)) {
    ends[dice.up_to(std::ssize(ends)) - 1] = dice.one_of({INT32_MIN, -1, 0, ends[0], INT32_MAX});
  }
  return ends;
}

void draw_variants(const tw_kernel& kernel, Case& product, Dice& dice) {
  if (is_grouped(kernel) && dice.one_in(2)) product.ends = draw_many_ends(product.tokens(), dice);
  if (dice.one_in(12)) product.gate = Gate::kMisaligned;
  draw_the_rest(kernel, product, dice);
  if (has_block_scales(kernel) || !dice.one_in(3)) product = with_drawn_steps(product, dice);
  product.steps.bias.has_specials = product.m != 0 && product.n != 0 && dice.one_in(12);
  if (product.steps.amax && dice.one_in(4)) product.steps.amax = 3;
}

tw_shape draw_cluster(const tw_kernel& kernel, Dice& dice) {
  const auto side = [&](int least, int most) {
    return least << (dice.up_to(std::bit_width<unsigned>(most / least)) - 1);
  };
  const int m = side(kernel.cluster.m, kernel.most_cluster.m);
  return {m, side(kernel.cluster.n, std::min(kernel.most_cluster.n, 8 / m)), 1};
}

void draw_split(const tw_kernel& kernel, Case& product, Dice& dice) {
  product.split_is_chosen = dice.one_in(2);
  if (is_grouped(kernel) || product.determinism == TW_BATCH_INVARIANT || dice.one_in(2)) return;
  product.split_is_chosen = true;
  product.split = dice.one_of({TW_SPLIT_SERIAL, TW_SPLIT_PARALLEL, TW_SPLIT_STREAM, TW_SPLIT_AUTO});
  if (!has_split(kernel, product.split)) product.split = TW_SPLIT_PARALLEL;
  if (dice.one_in(must_split_in_cluster(kernel) ? 4 : 20)) {
    product.split = TW_SPLIT_CLUSTER;
    if (!dice.one_in(20)) product.cluster.reset();
  }
  const int64_t most = dice.one_in(product.split == TW_SPLIT_STREAM ? 2 : 20) ? 300 : 8;
  product.split_count = static_cast<int32_t>(dice.one_in(4) ? 0 : dice.up_to(most));
}

void draw_plan(const tw_kernel& kernel, Case& product, Dice& dice) {
  product.automatic = dice.one_in(4);
  if (dice.one_in(12) && is_tiled(kernel)) product.determinism = TW_BATCH_INVARIANT;
  if (product.automatic && !dice.one_in(4)) return;  // As tw_gemm() is called.
  // Otherwise these choices would ask for a tiled kernel, which the build may lack.
  if (product.automatic && is_skinny(kernel)) product.algorithm = TW_ALGORITHM_SKINNY;

  product.raster = dice.one_of({TW_RASTER_AUTO, TW_RASTER_ALONG_M, TW_RASTER_ALONG_N});
  product.band_width = dice.one_of({0, 0, 1, 2, 3, 5, 8, 1000});
  if (!product.automatic && dice.one_in(2)) {
    product.cluster = dice.one_in(4) ? tw_shape{} : draw_cluster(kernel, dice);
  }
  if (const int32_t width = whole_width(kernel); !product.automatic && width && dice.one_in(2)) {
    const int32_t unit = width_unit(kernel);
    product.tile_width = dice.one_in(4) ? 0 : unit * dice.up_to(width / unit);
  }
  draw_split(kernel, product, dice);
}

void draw_resources(const tw_kernel& kernel, Case& product, Dice& dice) {
  if (dice.one_in(3)) {
    // A few SMs would take too long over a large product.
    const int64_t least = product.m * product.n * product.batches >> 17;
    const int64_t room = dice.one_in(10) ? 0 : blocks_asked(kernel, product) - 1;
    product.sm_limit = std::max(least, room) + dice.up_to(dice.one_in(5) ? 200 : 8);
  }
  product.workspace = dice.one_in(2);
  if (product.workspace && dice.one_in(2)) {
    product.workspace_share = dice.one_of({0.0, 0.2, 0.5, 0.9, 0.9, 1.5});
  }
}

}  // namespace

std::string ticket_of(const tw_kernel& kernel, uint64_t number) {
  static const std::string kSeed = std::to_string(setting("TILEWRIGHT_TEST_SEED", 0));
  return kernel.name + (":" + kSeed + ":" + std::to_string(number));
}

Case random_case(const tw_kernel& kernel, Dice& dice) {
  Case product = draw_sizes(kernel, dice);
  draw_storage(kernel, product, dice);
  draw_numbers(product, dice);
  draw_variants(kernel, product, dice);
  draw_plan(kernel, product, dice);
  draw_resources(kernel, product, dice);
  return fitted(kernel, dice.one_in(2) ? product : product.flipped());
}

Cases random_cases(const Geometry& kernel) {
  constexpr size_t kCount = 48;
  Cases cases;
  for (uint64_t number = 0; cases.size() < kCount; ++number) {
    Dice dice(ticket_of(*kernel.described, number));
    const Case product = random_case(*kernel.described, dice);
    if (product.automatic || !excuses_for(*kernel.described, product, {}).empty()) continue;
    cases.push_back(product);
  }
  return cases;
}

}  // namespace tilewright::test
