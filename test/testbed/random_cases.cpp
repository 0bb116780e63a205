#include <algorithm>
#include <string>

#include "testbed/case_lists.hpp"
#include "testbed/dice.hpp"
#include "testbed/environment.hpp"

namespace tilewright::test {
namespace {

constexpr int kCaseCount = 48;

Case draw(const Geometry& kernel, Dice& dice) {
  const std::vector<tw_shape> clusters = clusters_of(kernel);
  const tw_shape shape = clusters.at(dice.one_in(3) ? 0 : dice.up_to(std::ssize(clusters)) - 1);
  const int64_t cluster = int64_t{shape.m} * shape.n;
  Case product{.m = dice.size(kernel.tile.m, 9),
               .n = dice.size(kernel.tile.n, 9),
               .k = dice.size(kernel.tile.k, dice.one_of({2, 9, 3 * kernel.stages})),
               .batches = dice.one_in(3) ? dice.up_to(4) : 1,
               .alpha = dice.one_of({1.0, -1.0, 0.5, 3.0}),
               .beta = dice.one_of({0.0, 0.0, 1.0, -0.5}),
               .alpha_imag = dice.one_of({0.0, 1.0, -0.5}),
               .beta_imag = dice.one_of({0.0, 0.0, 2.0}),
               .a = dice.storage(true),
               .b = dice.storage(true),
               .c = dice.storage(true),
               .d = dice.storage(false),
               .in_place = dice.one_in(3),
               .pointers = dice.one_in(6),
               .order = dice.one_of({TW_COLUMN_MAJOR, TW_ROW_MAJOR}),
               .data = dice.one_of({Data::kIntegers, Data::kReals}),
               .seed = static_cast<uint64_t>(dice.up_to(1'000'000)),
               .raster = dice.one_of({TW_RASTER_AUTO, TW_RASTER_ALONG_M, TW_RASTER_ALONG_N}),
               .band_width = dice.one_of({0, 1, 2, 5, 8}),
               .cluster = shape,
               .sm_limit = dice.one_in(2) ? cluster - 1 + dice.up_to(8) : 0,
               .constant = dice.one_of({TW_CONSTANT_NONE, TW_CONSTANT_NONE, TW_CONSTANT_A,
                                        TW_CONSTANT_B, TW_CONSTANT_BOTH}),
               .workspace = dice.one_in(3),
               .alpha_on_device = dice.one_in(4),
               .beta_on_device = dice.one_in(4)};
  for (Storage* operand : {&product.a, &product.b}) {
    operand->turned = kernel.described->any_layout != 0 && dice.one_in(3);
    operand->conjugated = dice.one_in(3);  // Real kernels must take no notice.
  }
  if (const int32_t width = whole_width(kernel); width != 0 && dice.one_in(2)) {
    const int32_t unit = width_unit(kernel);
    product.tile_width = dice.one_in(3) ? 0 : unit * dice.up_to(width / unit);
  }
  if (dice.one_in(2)) return product;

  const tw_split mode = kSplitModes.at(dice.up_to(std::ssize(kSplitModes)) - 1);
  const auto count = static_cast<int32_t>(dice.one_in(4) ? 0 : 1 + dice.up_to(7));
  if (mode == TW_SPLIT_CLUSTER) product.cluster.reset();
  if (mode == TW_SPLIT_CLUSTER && product.sm_limit != 0) product.sm_limit += std::max(count, 2);
  return product.split_in(count, mode);
}

}  // namespace

Cases random_cases(const Geometry& kernel) {
  Dice dice(kernel.name + (" " + std::to_string(setting("TILEWRIGHT_TEST_SEED", 0))));
  Cases cases(kCaseCount);
  for (Case& each : cases) each = draw(kernel, dice);
  return cases;
}

}  // namespace tilewright::test
