#include "sweep/kernel_problems.hpp"

#include <map>
#include <utility>

#include "problem/call.hpp"

namespace tilewright::profiler {

constexpr int32_t kUsualGroups = 8;

Problem problem_of(const tw_kernel& kernel, tw_order order) {
  Problem problem = {"",          0,          0, 0, kernel.a_type, kernel.b_type, kernel.d_type,
                     kernel.op_a, kernel.op_b};
  problem.order = order;
  if (order == TW_ROW_MAJOR) {
    std::swap(problem.a_type, problem.b_type);
    std::swap(problem.op_a, problem.op_b);
  }
  problem.set_accumulator(kernel.accumulator);
  problem.arithmetic = kernel.arithmetic;
  return problem;
}

EpilogueArguments required_by(const tw_kernel& kernel) {
  EpilogueArguments epilogue_args;
  if (kernel.grouped != 0) epilogue_args.groups.count = kUsualGroups;
  if (kernel.epilogue == nullptr) return epilogue_args;
  if (kernel.epilogue->formula != nullptr) epilogue_args.formula = kernel.epilogue->name;
  epilogue_args.gate = std::string_view(kernel.epilogue->name) == "gated";
  return epilogue_args;
}

const std::set<std::string>& signatures_served_by(const tw_kernel& kernel) {
  static std::map<const tw_kernel*, std::set<std::string>> known;
  std::set<std::string>& signatures = known[&kernel];
  if (!signatures.empty()) return signatures;
  // It may serve other layouts, other arithmetics and products with or without an epilogue.
  for (int i = 0; tw_arithmetic_name(static_cast<tw_arithmetic>(i)) != nullptr; ++i) {
    const auto arithmetic = static_cast<tw_arithmetic>(i);
    if (!suits(arithmetic, kernel.a_type)) continue;
    for (int variant = 0; variant < 8; ++variant) {
      Problem problem = problem_of(kernel, TW_COLUMN_MAJOR);
      problem.arithmetic = arithmetic;
      problem.op_a = op_that((variant & 1) != 0, false);
      problem.op_b = op_that((variant & 2) != 0, false);
      problem.epilogue_args = required_by(kernel);
      if ((variant & 4) != 0) problem.epilogue_args.activation = TW_RELU;
      if (try_normalize(problem).empty() && serves(kernel, problem))
        signatures.insert(signature_of(problem));
    }
  }
  return signatures;
}

}  // namespace tilewright::profiler
