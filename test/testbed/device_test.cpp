#include "testbed/device_test.hpp"

#include <cuda_runtime_api.h>

#include <algorithm>
#include <map>
#include <set>
#include <tuple>
#include <utility>

#include "testbed/case.hpp"
#include "testbed/environment.hpp"
#include "testbed/variants.hpp"
#include "testbed/watchdog.hpp"

namespace tilewright::test {
namespace {

struct Skipped {
  std::string reason;
};

std::string why_no_gpu() {
  int count = 0;
  const cudaError_t result = cudaGetDeviceCount(&count);
  if (result != cudaSuccess) return std::string("no GPU: ") + cudaGetErrorString(result);
  return count == 0 ? "no GPU" : "";
}

class DeviceTest : public testing::Test {
 public:
  explicit DeviceTest(std::function<void()> body) : body_(std::move(body)) {}

  void TestBody() override {
    static const std::string kNoGpu = why_no_gpu();
    if (!kNoGpu.empty()) {
      if (setting("TILEWRIGHT_REQUIRE_GPU", 0) == 0) GTEST_SKIP() << kNoGpu;
      FAIL() << kNoGpu << ", and TILEWRIGHT_REQUIRE_GPU is set";
    }
    try {
      watch("this test");
      body_();
    } catch (const Skipped& skipped) {
      GTEST_SKIP() << skipped.reason;
    }
  }

  void TearDown() override { stop_watching(); }

 private:
  std::function<void()> body_;
};

// The start of the kernel's name, up to and with this many of its parts.
std::string name_up_to(const tw_kernel& kernel, int parts) {
  const std::string name = kernel.name;
  size_t end = 0;
  for (int part = 0; part < parts; ++part) end = name.find('_', end + 1);
  return name.substr(0, end);
}

std::string precision_of(const tw_kernel& kernel) {
  std::string types = name_up_to(kernel, 5);
  if (kernel.arithmetic == TW_ARITHMETIC_DEFAULT) return types;
  return types + "_" + tw_arithmetic_name(kernel.arithmetic);
}

std::string float_precision_of(const tw_kernel& kernel) {
  return util::is_integer(kernel.a_type) ? "" : precision_of(kernel);
}

// A kernel's group; empty if it is in none.
using Grouping = std::string (*)(const tw_kernel&);

// Each with any one of its kernels.
std::map<std::string, const tw_kernel*> groups_in_build(Grouping group_of) {
  std::map<std::string, const tw_kernel*> groups;
  for (const tw_kernel* each : kernels()) {
    if (serves_plain_products(*each)) groups.emplace(group_of(*each), each);
  }
  groups.erase("");
  return groups;
}

// Results in fp8 hide small errors. With one type, a result can be the next operand. Clusters have
// the most to go wrong, and a pair finds room on a busy GPU. Narrow types take the least memory.
// A skinny kernel with a small tile would take long over large products.
const tw_kernel* representative(Grouping group_of, const std::string& group, tw_split split) {
  const bool in_cluster = split == TW_SPLIT_CLUSTER;
  const auto members =
      runnable_kernels(group + (in_cluster ? " kernel that splits in a cluster" : " kernel"),
                       [&](const tw_kernel& k) {
                         return group_of(k) == group && (!in_cluster || must_split_in_cluster(k));
                       });
  return std::ranges::max(members, {}, [](const tw_kernel* k) {
    return std::tuple(!util::is_fp8(k->d_type), k->a_type == k->d_type,
                      k->arithmetic == TW_ARITHMETIC_DEFAULT, k->accumulator == TW_F32,
                      k->cluster.m * k->cluster.n == 2, -tw_type_bits(k->d_type), k->alignment,
                      is_skinny(*k) ? k->tile.m * k->tile.n : 0);
  });
}

Grouping grouping_of(Each each) {
  return each == Each::kFamily      ? family_of
         : each == Each::kPrecision ? precision_of
                                    : float_precision_of;
}

}  // namespace

bool register_device_test(const std::string& suite, const std::string& name,
                          const std::function<void()>& body, std::source_location where) {
  const bool enabled = std::stoi(name.substr(1)) <= kEnabledLevel;
  testing::RegisterTest(suite.c_str(), (enabled ? name : "DISABLED_" + name).c_str(), nullptr,
                        nullptr, where.file_name(), static_cast<int>(where.line()),
                        [body]() -> testing::Test* { return new DeviceTest(body); });
  return true;
}

bool register_group_tests(Each each, const std::string& suite, const std::string& name,
                          void (*body)(const tw_kernel*), std::source_location where) {
  const Grouping group_of = grouping_of(each);
  const std::string prefix = name + "/";
  for (const auto& one : groups_in_build(group_of)) {
    const std::string& group = one.first;
    register_device_test(
        suite, prefix + group, [=] { body(representative(group_of, group, TW_SPLIT_NONE)); },
        where);
  }
  return true;
}

bool register_split_tests(Each each, const std::string& suite, const std::string& name,
                          void (*body)(const tw_kernel*, tw_split), std::source_location where) {
  const Grouping group_of = grouping_of(each);
  for (const auto& one : groups_in_build(group_of)) {
    const std::string& group = one.first;
    const std::string prefix = std::string(name).append("/").append(group).append("_");
    const auto add = [&](tw_split split) {
      register_device_test(
          suite, prefix + tw_split_name(split),
          [=] { body(representative(group_of, group, split), split); }, where);
    };
    add(TW_SPLIT_NONE);
    for (const tw_split split : kSplitModes) {
      if (family_has_split(*one.second, split)) add(split);
    }
  }
  return true;
}

std::string family_of(const tw_kernel& kernel) { return name_up_to(kernel, 2); }

void skip(const std::string& reason) { throw Skipped{reason}; }

std::string why_not_runnable(const tw_kernel* kernel) {
  const tw_status status = tw_kernel_check(kernel, nullptr);
  if (status == TW_UNSUPPORTED || status == TW_NO_KERNEL) return tw_last_error();
  check(status);  // A broken device is no reason to skip.
  return "";
}

std::vector<const tw_kernel*> runnable_variants(
    const std::string& description, const std::function<bool(const tw_kernel&)>& wanted) {
  std::vector<const tw_kernel*> found = kernels();
  std::erase_if(found,
                [&](const tw_kernel* k) { return !wanted(*k) || !why_not_runnable(k).empty(); });
  if (found.empty()) skip("this build has no " + description + " for this GPU");
  return found;
}

std::vector<const tw_kernel*> runnable_kernels(
    const std::string& description, const std::function<bool(const tw_kernel&)>& wanted) {
  return runnable_variants(
      description, [&](const tw_kernel& k) { return serves_plain_products(k) && wanted(k); });
}

std::vector<const tw_kernel*> one_of_each_signature(
    const std::vector<const tw_kernel*>& candidates) {
  std::set<std::string> seen;
  std::vector<const tw_kernel*> chosen;
  for (const tw_kernel* k : candidates) {
    std::string signature = name_up_to(*k, 6).substr(family_of(*k).size());
    signature.append(tw_arithmetic_name(k->arithmetic)).append(is_grouped(*k) ? " grouped " : " ");
    signature.append(tw_algorithm_name(k->algorithm));
    if (seen.insert(signature + (has_epilogue(*k) ? k->epilogue->name : "")).second)
      chosen.push_back(k);
  }
  return chosen;
}

tw_kernel imagined_kernel(tw_type input, tw_type output, std::string_view epilogue) {
  static constexpr tw_epilogue kFused{sizeof(tw_epilogue), "fused", nullptr, nullptr, nullptr, 0};
  static constexpr tw_epilogue kGated{sizeof(tw_epilogue), "gated", nullptr, nullptr, nullptr, 0};
  tw_kernel kernel{};
  kernel.a_type = kernel.b_type = input;
  kernel.d_type = output;
  kernel.op_a = TW_OP_T;
  if (!epilogue.empty()) kernel.epilogue = epilogue == kGated.name ? &kGated : &kFused;
  return kernel;
}

}  // namespace tilewright::test
