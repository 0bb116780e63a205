#include "device/support/with_variants.hpp"

#include <algorithm>
#include <map>
#include <tuple>

namespace tilewright::test {
namespace {

std::string family_and_variants(const tw_kernel& kernel) {
  std::string name = family_of(kernel);
  if (has_block_scales(kernel)) name += "_blockscale";
  if (is_grouped(kernel)) name += "_grouped";
  return has_epilogue(kernel) ? name + "_epi_" + kernel.epilogue->name : name;
}

// Each with any one of its kernels.
std::map<std::string, const tw_kernel*> variants_in_build() {
  std::map<std::string, const tw_kernel*> variants;
  for (const tw_kernel* each : kernels()) {
    if (has_variants(*each)) variants.emplace(family_and_variants(*each), each);
  }
  return variants;
}

// Results of 8 bits hide small errors, and those of 16 take less memory than wider ones.
const tw_kernel* representative(const std::string& variants, tw_split split) {
  const bool in_cluster = split == TW_SPLIT_CLUSTER;
  const auto members = runnable_variants(
      variants + (in_cluster ? " kernel that splits in a cluster" : " kernel"),
      [&](const tw_kernel& k) {
        return family_and_variants(k) == variants && (!in_cluster || must_split_in_cluster(k));
      });
  return std::ranges::max(members, {}, [](const tw_kernel* k) {
    const int bits = tw_type_bits(k->d_type);
    return std::tuple(bits > 8, !util::is_integer(k->a_type), -bits, k->alignment,
                      k->arithmetic == TW_ARITHMETIC_DEFAULT, k->tile.m * k->tile.n);
  });
}

Steps every_step() { return all_steps(TW_SILU, TW_BF16); }

}  // namespace

bool register_variant_tests(const std::string& suite, const std::string& name,
                            void (*body)(const tw_kernel*, const Steps&),
                            std::source_location where) {
  for (const auto& one : variants_in_build()) {
    register_device_test(
        suite, name + "/" + one.first,
        [=] { body(representative(one.first, TW_SPLIT_NONE), every_step()); }, where);
  }
  return true;
}

bool register_variant_tests(const std::string& suite, const std::string& name,
                            void (*body)(const tw_kernel*, tw_split, const Steps&),
                            std::source_location where) {
  for (const auto& one : variants_in_build()) {
    const auto add = [&](tw_split split) {
      register_device_test(
          suite, name + "/" + one.first + "_" + tw_split_name(split),
          [=] { body(representative(one.first, split), split, every_step()); }, where);
    };
    add(TW_SPLIT_NONE);
    if (is_grouped(*one.second)) continue;
    for (const tw_split split : kSplitModes) {
      if (family_has_split(*one.second, split)) add(split);
    }
  }
  return true;
}

Steps idle(const Steps& steps) {
  if (!steps.any()) return steps;
  return {.weight_scale = {.span = Span::kFeatures, .constant = 1},
          .token_scale = {.span = Span::kTokens, .constant = 1},
          .bias = {.span = Span::kFeatures, .constant = 0},
          .activation = TW_RELU};
}

testing::AssertionResult gives(double value, Testbed& testbed, const tw_kernel& kernel) {
  testing::AssertionResult result = is_gated(kernel) || has_formula(kernel)
                                        ? testing::AssertionSuccess()
                                        : all_equal(testbed.operands().d, value);
  return (result ? testbed.verify() : result) << " (" << kernel.name << ")";
}

}  // namespace tilewright::test
