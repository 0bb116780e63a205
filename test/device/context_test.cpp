// What the library remembers of a device must not outlive the context that it describes.

#include <gmock/gmock.h>

#include <algorithm>
#include <future>

#include "device/support.hpp"
#include "testbed/device_test.hpp"
#include "testbed/new_process.hpp"
#include "testbed/testbed.hpp"

namespace tilewright::test {
namespace {

// It needs more shared memory than a new context allows, and scratch from the pool.
struct Demanding {
  const tw_kernel* kernel =
      std::ranges::max(runnable_kernels(), {}, [](const tw_kernel* k) { return k->shared_bytes; });
  Case product =
      in_parts(2, TW_SPLIT_PARALLEL, *kernel, Case{.m = 304, .n = 208, .k = 4 * kernel->tile.k});
};

DEVICE_TEST(Contexts, L1_calls_work_after_the_device_is_reset) {
  const Demanding call;
  expect_in_new_process([&] {
    const testing::AssertionResult before = Testbed().run(call.kernel, call.product);
    CHECK_CUDA(cudaDeviceReset());
    return before ? Testbed().run(call.kernel, call.product) : before;
  });
}

DEVICE_TEST(Contexts, L1_a_call_may_be_a_threads_first_use_of_cuda) {
  const Demanding call;
  Testbed testbed;
  ASSERT_TRUE(testbed.run(call.kernel, call.product));
  const Gemm args = testbed.prepare(call.kernel, call.product);
  std::async(std::launch::async, [&] { args.run(testbed.plan()); }).get();
  EXPECT_TRUE(testbed.verify());
}

}  // namespace
}  // namespace tilewright::test
