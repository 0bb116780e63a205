#include "runtime/algorithms/tiled/can_implement.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "runtime/algorithms/tiled/split.hpp"
#include "runtime/families/family.hpp"
#include "runtime/problem/describe.hpp"
#include "runtime/support/error.hpp"

namespace tilewright {
namespace {

// Jetson's and Drive's chips. Thor is 101 in CUDA 12, and 110 in 13.
bool is_tegra(int capability) {
  constexpr std::array kTegras{53, 62, 72, 87, 101, 110};
  return std::ranges::find(kTegras, capability) != kTegras.end();
}

// Machine code runs on later minor versions of its architecture, but a Tegra's only on that chip.
bool has_machine_code_for(const tw_kernel& kernel, const Device& device) {
  if (is_tegra(kernel.target)) return kernel.target == device.capability;
  return kernel.target / 10 == device.capability / 10 && kernel.target <= device.capability;
}

bool has_code_for(const tw_kernel& kernel, const Device& device) {
  return kernel.has_ptx != 0 ? kernel.target <= device.capability
                             : has_machine_code_for(kernel, device);
}

}  // namespace

bool runs_on(const tw_kernel& kernel, const Device& device) {
  return has_code_for(kernel, device) && kernel.shared_bytes <= device.shared_bytes &&
         device.clusters.at(blocks_in(kernel.cluster)) > 0;
}

// Machine code comes before PTX, which the driver must first compile.
bool runs_better(const tw_kernel& one, const tw_kernel& other, const Device& device) {
  const auto merit = [&](const tw_kernel& kernel) {
    return std::pair(has_machine_code_for(kernel, device), kernel.target);
  };
  return runs_on(one, device) && (!runs_on(other, device) || merit(one) > merit(other));
}

bool can_split_in_cluster(const KernelEntry& entry, int size, const Problem& problem,
                          const Device& device) {
  return size <= kLargestCluster && entry.family->splits_in_cluster(entry) &&
         device.resident_clusters(size, problem.resources.sm_limit) > 0;
}

void require_runs_on(const tw_kernel& kernel, const Device& device) {
  if (runs_on(kernel, device)) return;
  std::string cause = concat(" needs clusters of ", blocks_in(kernel.cluster),
                             " SMs, and this GPU has no room for one");
  if (!has_code_for(kernel, device)) {
    cause = concat(" was built for sm_", kernel.target, ", and this GPU is sm_", device.capability);
  } else if (kernel.shared_bytes > device.shared_bytes) {
    cause = concat(" needs ", kernel.shared_bytes, " bytes of shared memory, and this GPU has ",
                   device.shared_bytes);
  }
  fail(TW_UNSUPPORTED, kernel.name, cause, "; configure with --arch ", device.capability);
}

void require_serves(const tw_kernel& kernel, const Problem& problem) {
  const Signature signature(problem);
  if (!signature.has_types_of(kernel) || !signature.has_layout_of(kernel)) {
    fail(TW_UNSUPPORTED, kernel.name, " has other types or another layout than this product, ",
         "which needs a kernel of ", signature_of(problem),
         problem.flipped ? " (a row-major product runs with A and B exchanged)" : "");
  }
  if (!signature.allows(kernel.arithmetic)) {
    fail(TW_UNSUPPORTED, "arithmetic is ", tw_arithmetic_name(problem.arithmetic), ", and that of ",
         kernel.name, " is ", tw_arithmetic_name(kernel.arithmetic));
  }
  if (!signature.has_variants_of(kernel)) {
    const std::string variants = variants_of(problem);
    fail(TW_UNSUPPORTED, kernel.name, " has other variants than this product, which needs ",
         variants.empty() ? "a kernel without groups, a gate or a formula" : variants.substr(1));
  }
  if (problem.resources.sm_limit != 0 && problem.resources.sm_limit < blocks_in(kernel.cluster)) {
    fail(TW_UNSUPPORTED, "sm_limit is ", problem.resources.sm_limit, ", and a cluster of ",
         kernel.name, " takes ", blocks_in(kernel.cluster), " SMs");
  }
}

void require_room_for(tw_shape cluster, const Problem& problem, const Device& device) {
  const int64_t limit = problem.resources.sm_limit;
  if (device.resident_clusters(blocks_in(cluster), limit) > 0) return;
  fail(TW_UNSUPPORTED, "the plan's cluster takes ", blocks_in(cluster), " SMs, and ",
       limit != 0 ? concat("sm_limit is ", limit) : "this GPU has no room for one");
}

}  // namespace tilewright
