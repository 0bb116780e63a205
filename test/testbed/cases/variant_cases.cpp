// Runs any list of cases on a kernel with variants, by drawing what those take.

#include <algorithm>
#include <string>

#include "testbed/cases/case_lists.hpp"
#include "testbed/random/random_cases.hpp"
#include "testbed/variants.hpp"

namespace tilewright::test {
namespace {

Values draw_values(Span span, Dice& dice) {
  Values values{span, dice.one_of({TW_F32, TW_F32, TW_BF16, TW_F16}), dice.storage(true)};
  values.storage.turned = dice.one_in(2);
  return values;
}

// ReLU and clamp hide many of the sums, so they are the rarest.
Steps draw_steps(Dice& dice) {
  using enum Span;
  return {.weight_scale = draw_values(dice.one_of({kNone, kTensor, kFeatures, kFeatures}), dice),
          .token_scale = draw_values(dice.one_of({kNone, kTensor, kTokens, kTokens}), dice),
          .bias = draw_values(dice.one_of({kNone, kTensor, kTokens, kFeatures, kFeatures}), dice),
          .activation = dice.one_of({TW_ACTIVATION_NONE, TW_ACTIVATION_NONE, TW_ACTIVATION_NONE,
                                     TW_SILU, TW_SILU, TW_GELU, TW_GELU_TANH, TW_RELU, TW_CLAMP}),
          .amax = dice.one_in(3) ? std::optional(0.0F) : std::nullopt,
          .d_scale = draw_values(dice.one_of({kNone, kNone, kTensor}), dice)};
}

// One group with all the tokens keeps the case's own edges.
std::vector<int32_t> draw_ends(const Case& product, Dice& dice) {
  const auto tokens = static_cast<int32_t>(product.tokens());
  if (tokens == 0 || dice.one_in(3)) return {0, tokens};
  std::vector<int32_t> ends(dice.up_to(3) + 1);
  for (int32_t& end : ends) end = static_cast<int32_t>(dice.up_to(tokens));
  std::ranges::sort(ends);
  if (!dice.one_in(4)) ends.back() = tokens;
  return ends;
}

}  // namespace

Case with_drawn_steps(Case product, Dice& dice) {
  if (!product.steps.any()) product.steps = draw_steps(dice);
  return product;
}

void draw_the_rest(const tw_kernel& kernel, Case& product, Dice& dice) {
  if (is_grouped(kernel) && product.ends.empty()) product.ends = draw_ends(product, dice);
  if (is_gated(kernel) && !product.gate) {
    product.gate = dice.one_of({Gate::kApart, Gate::kBefore, Gate::kAfter, Gate::kInterleaved});
  }
  if (has_formula(kernel) && !product.inputs) {
    product.inputs = {draw_values(Span::kNone, dice), dice.one_in(2), dice.one_in(4)};
  }
}

Cases cases_for(const Geometry& kernel, const CaseList& list) {
  const tw_kernel& variants = *kernel.described;
  Cases listed = list.make(kernel);
  std::erase_if(listed, [&](const Case& product) { return !has_split(variants, product.split); });
  if (!has_variants(variants)) return listed;
  Dice dice(std::string(kernel.name) + list.name);
  const bool is_level_0 = list.name[1] == '0';
  Cases cases;
  for (Case product : listed) {
    if (is_grouped(variants) && (product.split != TW_SPLIT_AUTO || product.pointers)) continue;
    draw_the_rest(variants, product, dice);
    if (is_fused(variants) && !product.steps.any()) {
      cases.push_back(product);
      if (!is_level_0 && dice.one_in(2)) continue;  // Running all twice would take too long.
    }
    cases.push_back(with_drawn_steps(product, dice));
  }
  return cases;
}

}  // namespace tilewright::test
