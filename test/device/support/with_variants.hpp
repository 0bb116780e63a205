// Tests that hold for plain products, and for epilogues, gates, block scales and groups too.
#pragma once

#include "testbed/cases/case_parts.hpp"
#include "testbed/device_test.hpp"
#include "testbed/testbed.hpp"
#include "testbed/variants.hpp"

namespace tilewright::test {

inline constexpr std::array kValueSteps = {&Steps::weight_scale, &Steps::token_scale, &Steps::bias,
                                           &Steps::d_scale};

// Registers `body` for each set of variants in each family, such as sm80_mma_grouped_epi_gated. It
// is called with one such kernel and with every step, of which a case keeps what the kernel takes.
bool register_variant_tests(const std::string& suite, const std::string& name,
                            void (*body)(const tw_kernel*, const Steps&),
                            std::source_location where = std::source_location::current());

// The same for each way in which that kernel can split k, and for TW_SPLIT_NONE.
bool register_variant_tests(const std::string& suite, const std::string& name,
                            void (*body)(const tw_kernel*, tw_split, const Steps&),
                            std::source_location where = std::source_location::current());

// If there are steps, others that leave a positive result as it is.
Steps idle(const Steps& steps);

// Only a kernel with block scales takes anything from these.
inline const Steps kUnitBlockScales{.weight_scale = {.constant = 1},
                                    .token_scale = {.constant = 1}};

// Verifies the call. Unless a gate or a formula changes it, every element must also be `value`.
testing::AssertionResult gives(double value, Testbed& testbed, const tw_kernel& kernel);

// Those of its splits that need scratch memory.
inline std::vector<tw_split> splits_in_scratch(const tw_kernel& kernel) {
  std::vector splits = {TW_SPLIT_SERIAL, TW_SPLIT_PARALLEL, TW_SPLIT_STREAM};
  std::erase_if(splits, [&](tw_split mode) { return !has_split(kernel, mode); });
  return splits;
}

inline std::vector<const tw_kernel*> every_runnable_kernel() {
  return runnable_variants("kernel", [](const tw_kernel&) { return true; });
}

}  // namespace tilewright::test

// As GROUP_TEST, and for the variants. The body also sees `steps`, which are empty for the former.
#define VARIANT_TEST(each, suite, name)                                          \
  void suite##_##name(const tw_kernel* kernel, const Steps& steps);              \
  const bool k##suite##_##name##_variants =                                      \
      ::tilewright::test::register_variant_tests(#suite, #name, suite##_##name); \
  const bool k##suite##_##name = ::tilewright::test::register_group_tests(       \
      ::tilewright::test::Each::each, #suite, #name,                             \
      [](const tw_kernel* kernel) { suite##_##name(kernel, {}); });              \
  void suite##_##name(const tw_kernel* kernel, const Steps& steps)

#define VARIANT_SPLIT_TEST(each, suite, name)                                              \
  void suite##_##name(const tw_kernel* kernel, tw_split split, const Steps& steps);        \
  const bool k##suite##_##name##_variants =                                                \
      ::tilewright::test::register_variant_tests(#suite, #name, suite##_##name);           \
  const bool k##suite##_##name = ::tilewright::test::register_split_tests(                 \
      ::tilewright::test::Each::each, #suite, #name,                                       \
      [](const tw_kernel* kernel, tw_split split) { suite##_##name(kernel, split, {}); }); \
  void suite##_##name(const tw_kernel* kernel, tw_split split, const Steps& steps)
