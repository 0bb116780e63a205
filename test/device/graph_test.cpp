// Calls under stream capture that need scratch memory.

#include <algorithm>
#include <future>

#include "device/support/support.hpp"
#include "device/support/with_variants.hpp"
#include "testbed/new_process.hpp"
#include "testbed/testbed.hpp"

namespace tilewright::test {
namespace {

enum class Memory { kPool, kJunk };

testing::AssertionResult capture_and_replay(const tw_kernel* kernel, tw_split split, Memory memory,
                                            const Steps& steps = {}) {
  const Case whole{.m = 301, .n = 203, .k = 3 * tile_of(*kernel).k + 5, .beta = 1, .steps = steps};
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

// Two such calls with other seeds would spoil each other's copies, sums and counters.
Case needing_scratch(const tw_kernel& kernel, uint64_t seed) {
  const Case whole{.m = 301, .n = 203, .k = 64L * tile_of(kernel).k + 5, .seed = seed};
  return in_parts(3, split_in_scratch(kernel), kernel, whole.stored(kOdd));
}

FAMILY_TEST(Graphs, L1_copies_of_a_graph_outlive_it_and_keep_its_scratch) {
  const Stream stream = make_stream();
  Testbed testbed(stream.get());
  Testbed other(stream.get());
  const Gemm args = testbed.prepare(kernel, needing_scratch(*kernel, 0));
  const Gemm other_args = other.prepare(kernel, needing_scratch(*kernel, 1));
  Graph parent = nested(cloned(Graph(stream.get(), [&] { args.run(testbed.plan()); })));
  parent.keep_only_instance();
  CHECK_CUDA(cudaDeviceSynchronize());
  ASSERT_EQ(tw_release_scratch(), TW_SUCCESS);

  // It would get the first one's memory, if that had been freed.
  const Graph later(stream.get(), [&] { other_args.run(other.plan()); });
  const Stream beside = make_stream();
  for (int replay = 0; replay < 20; ++replay) {
    parent.launch(stream.get());
    later.launch(beside.get());
  }
  CHECK_CUDA(cudaDeviceSynchronize());
  EXPECT_TRUE(testbed.verify());
  EXPECT_TRUE(other.verify());
}

FAMILY_TEST(Graphs, L1_calls_in_parallel_branches_do_not_share_scratch) {
  const Stream stream = make_stream();
  const auto order = [](tw_stream first, tw_stream second) {
    cudaEvent_t event = nullptr;
    CHECK_CUDA(cudaEventCreateWithFlags(&event, cudaEventDisableTiming));
    CHECK_CUDA(cudaEventRecord(event, first));
    CHECK_CUDA(cudaStreamWaitEvent(second, event));
    CHECK_CUDA(cudaEventDestroy(event));
  };
  std::array<Testbed, 4> testbeds;
  std::vector<Gemm> calls;
  std::vector<Stream> branches;
  for (Testbed& testbed : testbeds) {
    calls.push_back(testbed.prepare(kernel, needing_scratch(*kernel, calls.size())));
    calls.back().stream = branches.emplace_back(make_stream()).get();
  }
  CHECK_CUDA(cudaDeviceSynchronize());
  const Graph graph(stream.get(), [&] {
    for (int round = 0; round < 3; ++round) {
      for (const Gemm& args : calls) order(stream.get(), args.stream);
      for (const Gemm& args : calls) args.run(testbeds[0].plan());
      for (const Gemm& args : calls) order(args.stream, stream.get());
    }
  });
  for (int replay = 0; replay < 10; ++replay) graph.launch(stream.get());
  CHECK_CUDA(cudaDeviceSynchronize());
  for (Testbed& testbed : testbeds) EXPECT_TRUE(testbed.verify());
}

// The call that frees it is being captured, in a stream that the default stream would wait for.
DEVICE_TEST(Graphs, L1_an_ended_graphs_scratch_is_freed_during_another_capture) {
  cudaStream_t blocking = nullptr;
  CHECK_CUDA(cudaStreamCreate(&blocking));
  const Stream stream(blocking, cudaStreamDestroy);
  const tw_kernel* kernel = repacking_kernel();
  Testbed testbed(blocking);
  const Gemm args = testbed.prepare(kernel, needing_scratch(*kernel, 0));
  for (int round = 0; round < 3; ++round) {
    std::promise<void> ended;
    const auto release = [](void* promise) {
      static_cast<std::promise<void>*>(promise)->set_value();
    };
    EXPECT_EQ(tw_graph_retain(blocking, release, &ended), TW_INVALID_ARGUMENT);
    const std::future<void> end = ended.get_future();
    {
      const Graph graph(blocking, [&] {
        args.run(testbed.plan());
        EXPECT_EQ(tw_graph_retain(blocking, release, &ended), TW_SUCCESS);
      });
      graph.launch(blocking);
      CHECK_CUDA(cudaDeviceSynchronize());
      EXPECT_EQ(end.wait_for(std::chrono::milliseconds(20)), std::future_status::timeout);
    }
    ASSERT_EQ(end.wait_for(std::chrono::seconds(10)), std::future_status::ready);
  }
  EXPECT_TRUE(testbed.verify());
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
  const auto skinny = std::ranges::find(native, TW_ALGORITHM_SKINNY, &tw_kernel::algorithm);

  expect_in_new_process([&] {
    testing::AssertionResult result =
        capture_and_replay(ends.max, split_in_scratch(*ends.max), Memory::kJunk);
    if (result) result = capture_and_replay(ends.min, TW_SPLIT_PARALLEL, Memory::kPool);
    if (result)
      result = capture_and_replay(fused, TW_SPLIT_PARALLEL, Memory::kJunk, all_steps(TW_SILU));
    if (result && skinny != native.end())
      result = capture_and_replay(*skinny, TW_SPLIT_PARALLEL, Memory::kJunk);
    return result;
  });
}

}  // namespace
}  // namespace tilewright::test
