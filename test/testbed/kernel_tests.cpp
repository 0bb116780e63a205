#include "testbed/kernel_tests.hpp"

#include <string_view>

#include "testbed/cases/case_lists.hpp"
#include "testbed/device_test.hpp"
#include "testbed/testbed.hpp"
#include "testbed/variants.hpp"

namespace tilewright::test {
namespace {

// Whether the library says that it cannot split in a cluster, of a kernel that need not.
bool is_excused(const tw_kernel& kernel, const Case& product, std::string_view complaint) {
  return product.split == TW_SPLIT_CLUSTER && !must_split_in_cluster(kernel) &&
         complaint.find("TW_UNSUPPORTED") != std::string_view::npos &&
         complaint.find("cannot split") != std::string_view::npos;
}

void run_cases(const Geometry& geometry, const CaseList& list) {
  const tw_kernel* under_test = kernel(geometry.name);
  if (const std::string reason = why_not_runnable(under_test); !reason.empty()) skip(reason);

  static Testbed testbed;  // One for all kernels, since allocating takes longer than a case.
  uint64_t seed = 0;
  for (Case each : cases_for(geometry, list)) {
    each.seed += ++seed;  // So that what the last case left in scratch memory is wrong.
    const testing::AssertionResult result = testbed.run(under_test, each);
    if (!result && !is_excused(*under_test, each, result.message()))
      ADD_FAILURE() << result.message();
  }
}

}  // namespace

bool register_kernel_tests(Geometry kernel) {
  // tw_kernel_find() would ask the GPU, and one test must be the first to do so.
  for (const tw_kernel* each : kernels()) {
    if (std::string_view(each->name) == kernel.name) kernel.described = each;
  }
  if (is_skinny(*kernel.described)) kernel.tile = kernel.least_tile = tile_of(*kernel.described);
  kernel.tile.m /= rows_per_feature(*kernel.described);
  kernel.least_tile.m /= rows_per_feature(*kernel.described);
  for (const CaseList& list : case_lists(kernel)) {
    register_device_test(kernel.name, list.name, [kernel, list] { run_cases(kernel, list); });
  }
  return true;
}

}  // namespace tilewright::test
