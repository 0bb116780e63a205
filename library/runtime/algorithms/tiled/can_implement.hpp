// Whether a kernel can serve a problem on a device, and why not.
#pragma once

#include <array>

#include "kernels/entry.hpp"
#include "runtime/launch/device.hpp"
#include "runtime/problem/problem.hpp"

namespace tilewright {

bool runs_on(const tw_kernel& kernel, const Device& device);

// Of two builds of one kernel, whether the first is the one to use on this device.
bool runs_better(const tw_kernel& one, const tw_kernel& other, const Device& device);

// The types, layout and variants that a problem needs.
class Signature {
 public:
  explicit Signature(const Problem& problem)
      : types_{problem.a.type, problem.b.type, problem.accumulator, problem.d.type},
        op_a_(problem.a.row_major ? TW_OP_T : TW_OP_N),
        op_b_(problem.b.row_major ? TW_OP_T : TW_OP_N),
        arithmetic_(problem.arithmetic),
        grouped_(problem.grouped),
        epilogue_(problem.epilogue) {}

  [[nodiscard]] bool is_of(const tw_kernel& kernel) const {
    return has_types_of(kernel) && has_layout_of(kernel) && allows(kernel.arithmetic) &&
           has_variants_of(kernel);
  }

  [[nodiscard]] bool has_types_of(const tw_kernel& kernel) const {
    return types_ == std::array{kernel.a_type, kernel.b_type, kernel.accumulator, kernel.d_type};
  }

  [[nodiscard]] bool has_layout_of(const tw_kernel& kernel) const {
    return kernel.any_layout != 0 || (kernel.op_a == op_a_ && kernel.op_b == op_b_);
  }

  [[nodiscard]] bool allows(tw_arithmetic arithmetic) const {
    return arithmetic == arithmetic_ ||
           (arithmetic == TW_ARITHMETIC_DEFAULT && facts_of(arithmetic_).is_permission);
  }

  // Every step of the fused epilogue can be left out.
  [[nodiscard]] bool has_variants_of(const tw_kernel& kernel) const {
    return (kernel.grouped != 0) == grouped_ &&
           (kernel.epilogue == epilogue_ || (!epilogue_ && kernel.epilogue == &epilogue::kFused));
  }

  auto operator<=>(const Signature&) const = default;

 private:
  std::array<tw_type, 4> types_;
  tw_op op_a_;
  tw_op op_b_;
  tw_arithmetic arithmetic_;
  bool grouped_;
  const tw_epilogue* epilogue_;
};

inline bool can_implement(const tw_kernel& kernel, const Problem& problem) {
  return Signature(problem).is_of(kernel);
}

// Whether it can split k among the blocks of a cluster of this size.
bool can_split_in_cluster(const KernelEntry& entry, int size, const Problem& problem,
                          const Device& device);

// Each fails with TW_UNSUPPORTED and the reason.
void require_runs_on(const tw_kernel& kernel, const Device& device);
void require_serves(const tw_kernel& kernel, const Problem& problem);
void require_room_for(tw_shape cluster, const Problem& problem, const Device& device);

}  // namespace tilewright
