// The library on a machine that cannot run it.

#include <cstdlib>

#include "host/fakes.hpp"
#include "testbed/new_process.hpp"

namespace tilewright::test {
namespace {

using namespace fake;

TEST(NoGpu, AMissingOrOldDriverIsToldFromOtherFailures) {
  const auto outcome = [](cudaError_t result) {
    return outcome_of([&] { check_cuda(result, "cudaCall"); });
  };
  for (const cudaError_t result :
       {cudaErrorNoDevice, cudaErrorInsufficientDriver, cudaErrorStubLibrary}) {
    EXPECT_THAT(outcome(result), fails_with(TW_NO_DEVICE, "driver", "older CUDA toolkit"));
  }
  EXPECT_THAT(outcome(cudaErrorMemoryAllocation), fails_with(TW_OUT_OF_MEMORY, "cudaCall"));
  EXPECT_THAT(outcome(cudaErrorInvalidValue), fails_with(TW_CUDA_ERROR, "cudaCall"));
}

TEST(NoGpu, ProductsFailAndKernelsAreStillListed) {
  expect_in_new_process([] {
    setenv("CUDA_VISIBLE_DEVICES", "", 1);
    const Gemm args = call(8, 8, 8);
    Plan chosen;
    const char* text = nullptr;
    for (const tw_status status :
         {tw_gemm(&args), tw_select(&args, nullptr, &chosen), tw_explain(&args, nullptr, &text),
          tw_kernel_check(tw_kernel_at(0), nullptr)}) {
      if (status != TW_NO_DEVICE) return testing::AssertionFailure() << tw_status_name(status);
    }
    return testing::AssertionResult(tw_kernel_find(tw_kernel_at(0)->name) == tw_kernel_at(0))
           << "the first kernel was not found by its name";
  });
}

}  // namespace
}  // namespace tilewright::test
