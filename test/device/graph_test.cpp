// Calls under stream capture that need scratch memory.

#include <algorithm>

#include "device/support.hpp"
#include "device/with_variants.hpp"
#include "testbed/new_process.hpp"
#include "testbed/testbed.hpp"

namespace tilewright::test {
namespace {

enum class Memory { kPool, kJunk };

testing::AssertionResult capture_and_replay(const tw_kernel* kernel, tw_split split, Memory memory,
                                            const Steps& steps = {}) {
  const Case whole{.m = 301, .n = 203, .k = 3 * kernel->tile.k + 5, .beta = 1, .steps = steps};
  Case product = in_parts(3, split, *kernel, whole.stored(kOdd));
  const Stream stream = make_stream();
  Testbed testbed(stream.get());
  const auto prepare = [&] {
    Gemm args = testbed.prepare(kernel, product);
    if (memory == Memory::kJunk) testbed.lend_workspace(args, size_t{8} << 20);
    return args;
  };

  const Gemm args = prepare();
  const Graph graph(stream.get(), [&] { args.run(testbed.plan()); });
  testing::AssertionResult result = testbed.untouched();  // Capturing runs nothing.
  for (product.seed = 1; product.seed <= 100 && result; ++product.seed) {
    prepare();
    graph.launch(stream.get());
    result = testbed.verify();
  }
  return result;
}

VARIANT_SPLIT_TEST(kFamily, Graphs, L1_replay_with_a_workspace_full_of_junk) {
  EXPECT_TRUE(capture_and_replay(kernel, split, Memory::kJunk, steps));
}

SPLIT_TEST(Graphs, L1_replay_with_the_pool) {
  EXPECT_TRUE(capture_and_replay(kernel, split, Memory::kPool));
}

// The library then meets the device, loads its kernels and makes its pool under capture.
DEVICE_TEST(Graphs, L1_the_very_first_call_is_captured) {
  // Asking the library what runs here would be its first call.
  const int capability = 10 * device_attribute(cudaDevAttrComputeCapabilityMajor) +
                         device_attribute(cudaDevAttrComputeCapabilityMinor);
  std::vector<const tw_kernel*> native = kernels();
  std::erase_if(native, [&](const tw_kernel* k) {
    return k->target != capability || !serves_plain_products(*k);
  });
  if (native.empty()) skip("this build has no kernel for exactly this GPU");
  const auto ends = std::ranges::minmax(
      native, {}, [](const tw_kernel* k) { return std::pair(k->math, k->alignment); });
  const tw_kernel* fused =
      std::ranges::max(native, {}, [](const tw_kernel* k) { return is_fused(*k); });

  expect_in_new_process([&] {
    testing::AssertionResult result = capture_and_replay(ends.max, TW_SPLIT_SERIAL, Memory::kJunk);
    if (result) result = capture_and_replay(ends.min, TW_SPLIT_PARALLEL, Memory::kPool);
    if (result)
      result = capture_and_replay(fused, TW_SPLIT_PARALLEL, Memory::kJunk, all_steps(TW_SILU));
    return result;
  });
}

}  // namespace
}  // namespace tilewright::test
