// The random differential test: any product on any kernel, beside the reference.

#include "testbed/device_test.hpp"
#include "testbed/random/random_run.hpp"
#include "tilewright/util/cuda_error.hpp"

namespace tilewright::test {
namespace {

testing::AssertionResult equals_the_reference(Testbed& testbed, const Gemm& args,
                                              const Plan& plan) {
  args.run(plan);
  // Threads take turns with the reference, and a turn should not be spent waiting for the product.
  util::check_cuda(cudaStreamSynchronize(args.stream), "cudaStreamSynchronize");
  return testbed.verify();
}

DEVICE_TEST(Random, L1_products_equal_the_reference) { run_random_cases(equals_the_reference); }

}  // namespace
}  // namespace tilewright::test
