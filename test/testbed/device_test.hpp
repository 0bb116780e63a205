// Tests that need a GPU, and have a level.
#pragma once

#include <gtest/gtest.h>

#include <functional>
#include <source_location>
#include <string>
#include <string_view>
#include <vector>

#include "testbed/variants.hpp"
#include "tilewright/tilewright.hpp"

namespace tilewright::test {

extern const int kEnabledLevel;

// `name` starts with L0_, L1_ or L2_. Above kEnabledLevel it is listed as disabled.
bool register_device_test(const std::string& suite, const std::string& name,
                          const std::function<void()>& body,
                          std::source_location where = std::source_location::current());

// Groups of the build's kernels that serve plain products.
enum class Each {
  kFamily,         // Such as sm80_mma.
  kPrecision,      // A family with one set of types and one arithmetic.
  kFloatPrecision  // The same, without integers and bits.
};

// Registers `body` once for each group, to be called with one of that group's kernels.
bool register_group_tests(Each each, const std::string& suite, const std::string& name,
                          void (*body)(const tw_kernel*),
                          std::source_location where = std::source_location::current());

// The same for each way in which a group can split k, and for TW_SPLIT_NONE.
bool register_split_tests(Each each, const std::string& suite, const std::string& name,
                          void (*body)(const tw_kernel*, tw_split),
                          std::source_location where = std::source_location::current());

// Such as sm90_wgmma.
std::string family_of(const tw_kernel& kernel);

// Ends the current test as skipped. Unlike GTEST_SKIP(), it does so from any depth of calls.
[[noreturn]] void skip(const std::string& reason);

// Empty if the current GPU runs the kernel.
std::string why_not_runnable(const tw_kernel* kernel);

// Whether it needs scratch memory even for aligned operands: tf32x3 splits them in advance.
inline bool needs_scratch(const tw_kernel& kernel) {
  return kernel.arithmetic == TW_ARITHMETIC_TF32X3;
}

// The kernels that run on the current GPU and are `wanted`. Skips the test if there are none.
std::vector<const tw_kernel*> runnable_variants(
    const std::string& description, const std::function<bool(const tw_kernel&)>& wanted);

// Those of them that serve plain products.
std::vector<const tw_kernel*> runnable_kernels(
    const std::string& description = "kernel",
    const std::function<bool(const tw_kernel&)>& wanted = [](const tw_kernel&) { return true; });

// One of each algorithm for each set of types, layout and variants, which is all that an automatic
// case takes from it.
std::vector<const tw_kernel*> one_of_each_signature(
    const std::vector<const tw_kernel*>& candidates);

// A description of the layout tn that names no kernel, for cases that the reference runs.
// `epilogue` is "fused", "gated" or empty.
tw_kernel imagined_kernel(tw_type input, tw_type output, std::string_view epilogue = "");

}  // namespace tilewright::test

#define DEVICE_TEST(suite, name)                                               \
  void suite##_##name();                                                       \
  const bool k##suite##_##name =                                               \
      ::tilewright::test::register_device_test(#suite, #name, suite##_##name); \
  void suite##_##name()

#define GROUP_TEST(each, suite, name)                                      \
  void suite##_##name(const tw_kernel* kernel);                            \
  const bool k##suite##_##name = ::tilewright::test::register_group_tests( \
      ::tilewright::test::Each::each, #suite, #name, suite##_##name);      \
  void suite##_##name(const tw_kernel* kernel)

#define GROUP_SPLIT_TEST(each, suite, name)                                \
  void suite##_##name(const tw_kernel* kernel, tw_split split);            \
  const bool k##suite##_##name = ::tilewright::test::register_split_tests( \
      ::tilewright::test::Each::each, #suite, #name, suite##_##name);      \
  void suite##_##name(const tw_kernel* kernel, tw_split split)

// The body sees `const tw_kernel* kernel`.
#define FAMILY_TEST(suite, name) GROUP_TEST(kFamily, suite, name)
#define PRECISION_TEST(suite, name) GROUP_TEST(kPrecision, suite, name)

// The body sees `const tw_kernel* kernel` and `tw_split split`.
#define SPLIT_TEST(suite, name) GROUP_SPLIT_TEST(kFamily, suite, name)
#define PRECISION_SPLIT_TEST(suite, name) GROUP_SPLIT_TEST(kPrecision, suite, name)
