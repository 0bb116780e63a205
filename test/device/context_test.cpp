// What the library remembers of a device must not outlive the context that it describes.

#include <cuda.h>
#include <gmock/gmock.h>

#include <algorithm>
#include <future>

#include "device/support/support.hpp"
#include "testbed/device_test.hpp"
#include "testbed/new_process.hpp"
#include "testbed/testbed.hpp"

namespace tilewright::test {
namespace {

// It needs more shared memory than a new context allows, and scratch from the pool.
struct Demanding {
  const tw_kernel* kernel =
      std::ranges::max(runnable_kernels(), {}, [](const tw_kernel* k) { return k->shared_bytes; });
  Case product = in_parts(2, TW_SPLIT_PARALLEL, *kernel,
                          Case{.m = 304, .n = 208, .k = 4 * tile_of(*kernel).k});
};

DEVICE_TEST(Contexts, L1_calls_work_after_the_device_is_reset) {
  const Demanding call;
  expect_in_new_process([&] {
    const testing::AssertionResult before = Testbed().run(call.kernel, call.product);
    CHECK_CUDA(cudaDeviceReset());
    return before ? Testbed().run(call.kernel, call.product) : before;
  });
}

#define CALL_DRIVER(function, ...) \
  ASSERT_EQ(from_driver<decltype(function)>(#function, 12050)(__VA_ARGS__), CUDA_SUCCESS)

// Of 16 SMs that need not lie together, so that it has no room for a large cluster.
void make_green_context(CUcontext* context, CUstream* stream) {
  CUdevResource whole{};
  CUdevResource part{};
  CUdevResourceDesc description = nullptr;
  CUgreenCtx green = nullptr;
  unsigned parts = 1;
  CALL_DRIVER(cuDeviceGetDevResource, 0, &whole, CU_DEV_RESOURCE_TYPE_SM);
  CALL_DRIVER(cuDevSmResourceSplitByCount, &part, &parts, &whole, nullptr,
              CU_DEV_SM_RESOURCE_SPLIT_IGNORE_SM_COSCHEDULING, 16);
  CALL_DRIVER(cuDevResourceGenerateDesc, &description, &part, 1);
  CALL_DRIVER(cuGreenCtxCreate, &green, description, 0, CU_GREEN_CTX_DEFAULT_STREAM);
  CALL_DRIVER(cuCtxFromGreenCtx, context, green);
  CALL_DRIVER(cuGreenCtxStreamCreate, stream, green, CU_STREAM_NON_BLOCKING, 0);
}

DEVICE_TEST(Contexts, L1_plans_do_not_depend_on_which_context_called_first) {
  if (device_attribute(cudaDevAttrComputeCapabilityMajor) != 9) skip("needs Hopper");
  // Asking the library what runs here would be its first call.
  std::vector<const tw_kernel*> hoppers = kernels();
  std::erase_if(hoppers, [](const tw_kernel* k) {
    return k->math != TW_MATH_WGMMA || k->a_type != TW_BF16 || !serves_plain_products(*k);
  });
  if (hoppers.empty()) skip("this build has no wgmma kernel of bf16");
  const Case product{.m = 1024, .n = 16, .k = 4096, .automatic = true};
  const auto plan_after_run = [&](tw_stream stream, bool is_captured = false) {
    Testbed testbed(stream);
    const Gemm args = testbed.prepare(hoppers.front(), product);
    is_captured ? Graph(stream, [&] { args.run(); }).launch(stream) : args.run();
    EXPECT_TRUE(testbed.verify());
    return describe(args.select());
  };
  const auto make_current = [](CUcontext context) { CALL_DRIVER(cuCtxSetCurrent, context); };

  // The new process repeats the test up to here, and must not have called the library by then.
  const bool is_child = testing::internal::InDeathTestChild();
  const std::string of_whole_gpu = is_child ? "" : plan_after_run(nullptr);
  expect_in_new_process(
      [&] {
        CUcontext green = nullptr;
        CUstream stream = nullptr;
        CHECK_CUDA(cudaSetDevice(0));
        make_green_context(&green, &stream);
        const std::string by_stream = plan_after_run(stream, true);
        make_current(green);
        const std::string by_context = plan_after_run(stream);
        CHECK_CUDA(cudaSetDevice(0));
        std::fputs(plan_after_run(nullptr).c_str(), stdout);
        return testing::AssertionResult(by_stream == by_context && !testing::Test::HasFailure())
               << by_stream << " against " << by_context;
      },
      testing::EndsWith(of_whole_gpu));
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
