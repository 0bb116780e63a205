#include <algorithm>
#include <initializer_list>
#include <random>
#include <string>

#include "testbed/case_lists.hpp"
#include "testbed/environment.hpp"

namespace tilewright::test {
namespace {

constexpr int kCaseCount = 48;

// The standard fixes the engine's output, but not that of its distributions.
class Dice {
 public:
  explicit Dice(const std::string& text) : seeds_(text.begin(), text.end()), engine_(seeds_) {}

  int64_t up_to(int64_t most) { return 1 + static_cast<int64_t>(engine_() % most); }

  bool one_in(int64_t count) { return up_to(count) == 1; }

  template <class T>
  T one_of(std::initializer_list<T> choices) {
    return choices.begin()[up_to(std::ssize(choices)) - 1];
  }

  // Faults gather at the edges of tiles, so a third of the sizes end on one.
  int64_t size(int64_t tile, int64_t most_tiles) {
    return one_in(3) ? tile * up_to(most_tiles) : up_to(tile * most_tiles);
  }

  Storage storage(bool may_share) {
    return {.pitch = one_of({Pitch::kAligned, Pitch::kAligned, Pitch::kPacked, Pitch::kOdd}),
            .offset = one_in(6) ? up_to(8) : 0,
            .gap = one_in(6) ? up_to(8) : 0,
            .shared = may_share && one_in(4)};
  }

 private:
  std::seed_seq seeds_;
  std::mt19937_64 engine_;
};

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
               .workspace = dice.one_in(3)};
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
