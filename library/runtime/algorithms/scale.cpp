// The algorithm for a call with nothing to multiply: D = epilogue(beta * C).
#include "runtime/algorithms/algorithm.hpp"
#include "runtime/algorithms/helper_kernels.hpp"
#include "runtime/algorithms/tiled/can_implement.hpp"
#include "runtime/algorithms/tiled/refusals.hpp"

namespace tilewright {
namespace {

// Any kernel that brings along the problem's epilogue.
const KernelEntry& owner_of_epilogue(const Problem& problem, const Device& device) {
  for (const KernelEntry* entry : built_kernels()) {
    const tw_kernel& kernel = entry->description;
    if (kernel.epilogue == problem.epilogue && kernel.accumulator == problem.accumulator &&
        kernel.d_type == problem.d.type && runs_on(kernel, device)) {
      return *entry;
    }
  }
  refuse_for_kernels({}, problem, device);
}

class ScalePlan final : public ExecutionPlan {
 public:
  ScalePlan() : ExecutionPlan(0, 0) {}

  void run(const Problem& problem, Arena /*arena*/, const Queue& queue) const override {
    const bool is_copy = problem.beta == 1 && !problem.beta_on_device && !problem.epilogue;
    if (is_copy && problem.c == problem.d) return;
    reduce(problem, problem.epilogue ? &owner_of_epilogue(problem, *queue.device) : nullptr, {}, 0,
           queue);
  }

  [[nodiscard]] tw_plan to_api_plan(const Problem& /*problem*/) const override {
    tw_plan plan{};
    plan.algorithm = TW_ALGORITHM_SCALE;
    plan.split = TW_SPLIT_NONE;
    plan.split_count = 1;
    return plan;
  }
};

SharedPlan plan_scale(const Problem& /*problem*/, const PlanRequest& /*request*/,
                      const Device& /*device*/, std::string* reasons) {
  if (reasons) *reasons = "because there is nothing to multiply\n";
  return std::make_shared<ScalePlan>();
}

}  // namespace

const Algorithm kScaleAlgorithm{
    .id = TW_ALGORITHM_SCALE,
    .supports = [](const Problem& problem) { return !problem.multiplies(); },
    .plan = plan_scale};

}  // namespace tilewright
