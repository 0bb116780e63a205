#include "runtime/algorithms/tiled/refusals.hpp"

#include <algorithm>

#include "runtime/support/error.hpp"

namespace tilewright {
namespace {

// The manifest cannot list every mix of types and variants.
bool may_be_unlisted(const Problem& problem) {
  const tw_type_info& input = facts_of(problem.a.type);
  const tw_type output = problem.d.type;
  const int other_output_bits = problem.accumulator == TW_S32 ? 8 : 16;  // Of 8-bit inputs.
  const bool has_usual_output = output == input.output || output == problem.accumulator ||
                                (input.bits == 8 && facts_of(output).bits == other_output_bits);
  return problem.epilogue || problem.grouped || problem.arithmetic == TW_ARITHMETIC_BLOCKSCALE ||
         !has_usual_output;
}

// Empty if the manifest has no kernel that reads the operands where they lie.
std::string filter_without_copies(const tw_kernel& nearest, const Problem& problem) {
  if (may_be_unlisted(problem)) return "";
  const std::string signature = problem.signature().types_and_layout();
  const int bits = tw_type_bits(problem.a.type);
  const bool is_tn = problem.a.row_major && !problem.b.row_major;
  const bool mma_has_unaligned =
      (bits == 8 && is_tn) || (bits == 16 && nearest.math == TW_MATH_MMA &&
                               problem.d.type == problem.a.type && problem.accumulator == TW_F32);
  if ((nearest.math == TW_MATH_WGMMA && bits == 16) ||
      (mma_has_unaligned && !problem.batch_invariant)) {
    return concat("'*_", signature, "_*_unaligned*'");
  }
  if (problem.batch_invariant) return "";  // It would keep to the nearest kernel's family.
  if (problem.a.type == TW_TF32) return concat("'*_mma_", signature, "_*'");
  const bool has_simt = bits >= 16 || (problem.a.type == TW_S8 && problem.b.type == TW_S8);
  return has_simt ? concat("'*_simt_", signature, "_*'") : "";
}

std::string why_copied(const Matrix& operand, const tw_kernel& kernel) {
  if (splits_operands(kernel)) return "must be split into tf32 parts";
  if (needs_transposing(operand, kernel)) return "must be transposed";
  if (needs_masking(operand, kernel)) return "has lines that end within a byte";
  return concat(operand.indirect ? "is given by pointers that may not be" : "is not",
                " aligned to ", kernel.alignment, " bytes");
}

}  // namespace

void refuse_for_scratch(const TiledPlan& nearest, const TiledPlan& wanted, const Problem& problem) {
  const tw_kernel& kernel = nearest.entry->description;
  const std::string shortage =
      concat(kernel.name, " needs a workspace of at least ", nearest.scratch_bytes(),
             " bytes, and the call allows ", problem.resources.scratch_limit.value_or(0));
  if (nearest.split.count > 1 && (wanted.split.mode != TW_SPLIT_AUTO || wanted.split.count > 1)) {
    fail(TW_WORKSPACE_TOO_SMALL, "for a ", tw_split_name(nearest.split.mode), " split in ",
         nearest.split.count, ", ", shortage);
  }
  const bool of_a = nearest.panel.a_bytes > 0;
  const Matrix operand = of_a ? problem.a : problem.b.transposed();
  const std::string cause =
      concat(of_a != problem.flipped ? "a " : "b ", why_copied(operand, kernel), ", so ", shortage);
  if (wanted.entry) fail(TW_WORKSPACE_TOO_SMALL, cause);
  const std::string filter = filter_without_copies(kernel, problem);
  fail(TW_NO_KERNEL, cause, "; allow more",
       filter.empty() ? "" : ", or add a kernel that needs none with --kernels ", filter);
}

void refuse_for_kernels(const TiledPlan& wanted, const Problem& problem, const Device& device) {
  const std::string signature = problem.signature().types_and_layout();
  const int64_t limit = problem.resources.sm_limit;
  if (wanted.split.mode == TW_SPLIT_CLUSTER) {
    fail(TW_UNSUPPORTED, wanted.entry ? wanted.entry->description.name : "this library",
         " cannot split a ", signature, " product in a cluster of ",
         std::max(wanted.split.count, 2),
         ": that takes a wgmma kernel in clusters of 1x1 whose stages can hold a tile's "
         "accumulators, and a split_count of at most ",
         kLargestCluster, limit == 0 ? "" : " and at most sm_limit");
  }
  const std::string variants = problem.signature().variants();
  const std::string needed =
      concat(signature, variants.empty() ? "" : concat(" '", variants.substr(1), "'"), " kernel");
  const int oldest =
      oldest_gpu_for(problem.a.type, problem.b.type, problem.accumulator, problem.arithmetic);
  if (device.capability < oldest) {
    fail(TW_NO_KERNEL, "a ", needed, " needs sm_", oldest, " or later, and this GPU is sm_",
         device.capability);
  }
  if (problem.arithmetic == TW_ARITHMETIC_BLOCKSCALE && device.capability != 90) {
    fail(TW_NO_KERNEL, "block scales need sm_90, and this GPU is sm_", device.capability);
  }
  fail(TW_NO_KERNEL, "this library has no ", needed, " for sm_", device.capability,
       limit == 0 ? "" : " whose clusters fit sm_limit", "; configure with --arch ",
       device.capability, " --kernels ", signature, variants);
}

}  // namespace tilewright
