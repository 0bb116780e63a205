// The library's own scratch memory: how much it takes and keeps, and how it does without.
// These tests read the GPU's free memory, so they need the GPU to themselves.

#include <gmock/gmock.h>
#include <malloc.h>

#include <thread>

#include "device/support/support.hpp"
#include "device/support/with_variants.hpp"
#include "testbed/new_process.hpp"
#include "testbed/shared_library.hpp"
#include "tilewright/util/fill.hpp"

namespace tilewright::test {
namespace {

constexpr int64_t kKept = 256 * kMiB;
constexpr int64_t kSlack = 16 * kMiB;  // For the code and the streams that CUDA sets up meanwhile.

// Its copies would take 512 MiB.
const Case kLarge = Case{.m = 128, .n = 128, .k = (1 << 20) + 1}.stored(kPacked);

// Holds all of the GPU's memory but about `left` bytes.
std::vector<std::shared_ptr<void>> take_all_but(int64_t left) {
  std::vector<std::shared_ptr<void>> taken;
  for (int64_t bytes = free_bytes() - left; bytes >= kMiB;) {
    void* data = nullptr;
    if (cudaMalloc(&data, bytes) == cudaSuccess) {
      taken.emplace_back(data, cudaFree);
      bytes = free_bytes() - left;
    } else {
      cudaGetLastError();
      bytes /= 2;
    }
  }
  return taken;
}

int64_t free_bytes_after_release() {
  CHECK_CUDA(cudaDeviceSynchronize());
  EXPECT_EQ(tw_release_scratch(), TW_SUCCESS);
  return free_bytes();
}

DEVICE_TEST(Pool, L1_a_first_call_runs_on_a_nearly_full_gpu) {
  const auto reads_in_place = [](const tw_kernel& k) {
    return k.a_type == TW_BF16 && k.alignment <= 2;
  };
  const tw_kernel* kernel =
      runnable_kernels("bf16 kernel that needs no copies", reads_in_place).back();
  expect_in_new_process([&] {
    Testbed testbed;
    const Gemm args = testbed.prepare(kernel, Case{.m = 4096, .n = 4096, .k = 4095}.stored(kOdd));
    {
      const auto taken = take_all_but(24 * kMiB);
      args.run();
    }
    return testbed.verify();
  });
}

DEVICE_TEST(Pool, L1_a_call_that_can_run_without_scratch_does_so_on_a_full_gpu) {
  const Case deep{.m = 64, .n = 64, .k = 1 << 18};
  Testbed testbed;
  Gemm args = testbed.prepare(repacking_kernel(), deep);
  ASSERT_GT(args.select().workspace_bytes, 0U);
  args.scratch = TW_SCRATCH_NONE;
  args.run();  // Loading its kernel takes memory too.
  args = testbed.prepare(repacking_kernel(), deep);
  free_bytes_after_release();
  {
    const auto taken = take_all_but(0);
    args.run();
    Plan split;
    split.split = TW_SPLIT_PARALLEL;
    split.split_count = 1024;
    EXPECT_EQ(tw_launch(&args, &split), TW_OUT_OF_MEMORY);
  }
  EXPECT_TRUE(testbed.verify());
}

DEVICE_TEST(Pool, L1_little_stays_after_many_streams_and_a_call_releases_it) {
  Testbed testbed;
  Gemm args = testbed.prepare(repacking_kernel(), kLarge);
  const Plan plan(repacking_kernel());
  ASSERT_THAT(args.select(plan).workspace_bytes,
              testing::AllOf(testing::Gt(kKept / 4), testing::Le(kKept)));
  args.run(plan);
  const int64_t before = free_bytes_after_release();
  for (int count = 0; count < 32; ++count) {
    const Stream stream = make_stream();
    args.stream = stream.get();
    args.run(plan);
  }
  EXPECT_LE(before - free_bytes(), kKept + kSlack);
  EXPECT_LE(before - free_bytes_after_release(), kSlack);
}

DEVICE_TEST(Pool, L1_unloading_the_library_frees_its_memory) {
  if (!SharedLibrary::exists()) skip("the shared library was not built");
  Testbed testbed;
  const Gemm args = testbed.prepare(repacking_kernel(), kLarge);
  const auto load_and_multiply = [&] {
    const SharedLibrary library;
    const auto find = library.find<decltype(tw_kernel_find)>("tw_kernel_find");
    const Plan plan(find(repacking_kernel()->name));
    EXPECT_EQ(library.find<decltype(tw_gemm)>("tw_gemm")(&args), TW_SUCCESS);
    EXPECT_EQ(library.find<decltype(tw_launch)>("tw_launch")(&args, &plan), TW_SUCCESS);
  };
  const auto host_bytes = [] {
    return static_cast<int64_t>(mallinfo2().uordblks + mallinfo2().hblkhd);
  };
  const int64_t before = free_bytes();
  load_and_multiply();
  const int64_t host_before = host_bytes();
  for (int count = 0; count < 8; ++count) load_and_multiply();
  EXPECT_FALSE(SharedLibrary::is_loaded());
  EXPECT_LE(before - free_bytes(), kSlack);
  EXPECT_LE(host_bytes() - host_before, kMiB / 2);  // A cache of plans alone is a quarter.

  // The driver would now follow any link that the stream had kept to a pool that is gone.
  args.run(Plan(repacking_kernel()));
  EXPECT_TRUE(testbed.verify());
}

// The handler is older than the library, so it runs after the library's CUDA runtime has shut down.
DEVICE_TEST(Pool, L1_a_product_in_an_exit_handler_gets_a_status) {
  if (!SharedLibrary::exists()) skip("the shared library was not built");
  Testbed testbed;
  static const Gemm kArgs = testbed.prepare(repacking_kernel(), {.m = 64, .n = 64, .k = 64});
  static decltype(tw_gemm)* gemm = nullptr;
  expect_in_new_process(
      []() -> testing::AssertionResult {
        std::atexit([] { std::printf("%s", tw_status_name(gemm(&kArgs))); });
        const SharedLibrary library;
        gemm = library.find<decltype(tw_gemm)>("tw_gemm");
        std::exit(gemm(&kArgs));
      },
      testing::MatchesRegex("TW_SUCCESS|TW_CUDA_ERROR"));
}

// Whether driver 580 would hang depends on the timing of a process's first calls.
DEVICE_TEST(Pool, L1_a_thread_exits_with_work_in_its_per_thread_stream) {
  const tw_kernel* kernel = repacking_kernel();
  const auto call_in_two_threads = [&] {
    alarm(30);
    const Stream own = make_stream();
    std::array<Testbed, 2> testbeds;
    std::array<std::jthread, 2> threads;
    for (size_t index = 0; index < threads.size(); ++index) {
      Gemm args =
          testbeds.at(index).prepare(kernel, Case{.m = 999, .n = 999, .k = 6001}.stored(kOdd));
      CHECK_CUDA(cudaDeviceSynchronize());
      args.stream = index == 0 ? own.get() : cudaStreamPerThread;
      threads.at(index) = std::jthread([args, kernel]() mutable {
        for (int call = 6000; call-- > 0;) {
          args.k = 6001 - 2 * (call * 997 % 2900);
          args.run(Plan(kernel));
        }
      });
    }
    for (std::jthread& thread : threads) thread.join();
    CHECK_CUDA(cudaDeviceSynchronize());
    const testing::AssertionResult first = testbeds[0].verify();
    return first ? testbeds[1].verify() : first;
  };
  for (int trial = 0; trial < 3; ++trial) expect_in_new_process(call_in_two_threads);
}

DEVICE_TEST(Pool, L1_a_graph_holds_one_block_for_its_calls_and_frees_it_at_its_end) {
  const Stream stream = make_stream();
  Testbed testbed(stream.get());
  Gemm args = testbed.prepare(repacking_kernel(), kLarge);
  const Plan plan(repacking_kernel());
  args.run(plan);
  ASSERT_TRUE(testbed.verify());  // CUDA keeps the local memory that the reference takes.
  testbed.prepare(repacking_kernel(), kLarge);
  const int64_t before = free_bytes_after_release();
  {
    const Graph graph(stream.get(), [&] {
      for (int call = 0; call < 20; ++call) {
        args.run(plan);
        util::fill(testbed.operands().c, util::Distribution::constant(0), 0, stream.get());
      }
    });
    graph.launch(stream.get());
    EXPECT_THAT(before - free_bytes_after_release(),
                testing::AllOf(testing::Gt(kKept / 4), testing::Le(kKept + kSlack)));
    EXPECT_TRUE(testbed.verify());
  }
  // CUDA tells of the graph's end a little later, and any call then frees the block.
  args.k = 0;
  for (int wait = 0; wait < 200 && before - free_bytes() > kSlack; ++wait) {
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
    args.run();
  }
  EXPECT_LE(before - free_bytes(), kSlack);
}

DEVICE_TEST(Pool, L2_the_longest_k_takes_no_more_than_the_pool_keeps) {
  const Case product = Case{.m = 3, .n = 5, .k = (1 << 30) - 1}.stored(kPacked);
  require_memory(size_t{20} << 30);
  Testbed testbed;
  const Gemm args = testbed.prepare(repacking_kernel(), product);
  const auto [a, b, c, d] = testbed.operands();
  util::fill(a, util::Distribution::constant(0));
  util::fill(b, util::Distribution::constant(1));
  constexpr int kTerms = 200;
  for (int64_t term = 0; term < kTerms; ++term) {
    const int64_t place = term * (product.k - 1) / (kTerms - 1);
    util::fill(a.block(0, place, product.m, 1), util::Distribution::constant(1));
  }
  for (const Plan& plan : {Plan(), Plan(repacking_kernel())}) {
    EXPECT_LE(args.select(plan).workspace_bytes, kKept);
    util::fill(d, util::Distribution::constant(0));
    args.run(plan);
    EXPECT_TRUE(all_equal(d, kTerms));
  }
}

}  // namespace
}  // namespace tilewright::test
