#include "runtime/algorithms/tiled/can_implement.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "runtime/algorithms/tiled/split.hpp"
#include "runtime/families/family.hpp"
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

bool has_types_and_layout(const tw_kernel& kernel, const Signature& signature) {
  return signature.precision ==
             Precision{kernel.a_type, kernel.b_type, kernel.accumulator, kernel.d_type} &&
         (kernel.any_layout != 0 ||
          (kernel.op_a == signature.op_a && kernel.op_b == signature.op_b));
}

bool has_arithmetic(const tw_kernel& kernel, const Signature& signature) {
  return kernel.arithmetic == signature.arithmetic ||
         (kernel.arithmetic == TW_ARITHMETIC_DEFAULT &&
          facts_of(signature.arithmetic).is_permission);
}

// Every step of the fused epilogue can be left out, so it serves plain products too.
bool has_variants(const tw_kernel& kernel, const Signature& signature) {
  const bool has_epilogue = signature.epilogue.empty()
                                ? !kernel.epilogue || kernel.epilogue == &epilogue::kFused
                                : kernel.epilogue && signature.epilogue == kernel.epilogue->name;
  return has_epilogue && (kernel.grouped != 0) == signature.grouped;
}

}  // namespace

bool can_implement(const tw_kernel& kernel, const Signature& signature) {
  return has_types_and_layout(kernel, signature) && has_arithmetic(kernel, signature) &&
         has_variants(kernel, signature);
}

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
  const bool has_code =
      entry.family ? entry.family->splits_in_cluster(entry) : entry.description.target >= 90;
  return size <= kLargestCluster && has_code &&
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
  const Signature signature = problem.signature();
  if (!has_types_and_layout(kernel, signature)) {
    fail(TW_UNSUPPORTED, kernel.name, " has other types or another layout than this product, ",
         "which needs a kernel of ", signature.types_and_layout(),
         problem.flipped ? " (a row-major product runs with A and B exchanged)" : "");
  }
  if (!has_arithmetic(kernel, signature)) {
    fail(TW_UNSUPPORTED, "arithmetic is ", tw_arithmetic_name(problem.arithmetic), ", and that of ",
         kernel.name, " is ", tw_arithmetic_name(kernel.arithmetic));
  }
  if (!has_variants(kernel, signature)) {
    const std::string variants = signature.variants();
    fail(TW_UNSUPPORTED, kernel.name, " has other variants than this product, which needs ",
         variants.empty() ? "a kernel without groups, a gate or a formula" : variants.substr(1));
  }
  if (problem.batch_invariant && kernel.algorithm == TW_ALGORITHM_SKINNY) {
    fail(TW_UNSUPPORTED, "determinism is TW_BATCH_INVARIANT, and ", kernel.name,
         " sums in an order that depends on the product's size");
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
