// The API's products: validate, normalise, select, launch.
#include <cstdio>
#include <cstdlib>
#include <optional>
#include <string_view>

#include "runtime/algorithms/planner.hpp"
#include "runtime/algorithms/tiled/execute.hpp"
#include "runtime/api/explain.hpp"
#include "runtime/api/record.hpp"
#include "runtime/api/sized_struct.hpp"
#include "runtime/memory/scratch.hpp"
#include "runtime/support/error.hpp"

namespace tilewright {
namespace {

constexpr tw_plan kAutomatic = [] {
  tw_plan plan{};
  plan.size = sizeof(tw_plan);
  return plan;
}();

bool logs() {
  static const bool kLogs = [] {
    const char* value = std::getenv("TILEWRIGHT_LOG");
    return value != nullptr && std::string_view(value) == "1";
  }();
  return kLogs;
}

TiledPlan choose_to_launch(const Problem& problem, const TiledPlan& wanted, const Device& device) {
  if (logs()) {
    const Choice choice = choose_with_reasons(problem, wanted, device);
    std::fputs(concat("tilewright: ", explain(problem, choice, device)).c_str(), stderr);
  }
  return choose(problem, wanted, device);
}

// The plan for when `bytes` of scratch memory were not to be had.
TiledPlan choose_with_less(size_t bytes, const Failure& shortage, Problem problem,
                           const TiledPlan& wanted, const Device& device) {
  std::string reason;
  // A large stride comes first, because a failed allocation takes milliseconds.
  for (const size_t less : {bytes / 8, bytes / 2, bytes - 1}) {
    problem.resources.scratch_limit = less;
    try {
      return choose_to_launch(problem, wanted, device);
    } catch (const Failure& refusal) {
      reason = refusal.message;
    }
  }
  fail(TW_OUT_OF_MEMORY, shortage.message, "; and with less, ", reason);
}

// Where memory is short, it falls back on plans that need less, and at last on one that needs none.
void choose_and_multiply(const Problem& problem, const TiledPlan& wanted, const Device& device) {
  TiledPlan plan = choose_to_launch(problem, wanted, device);
  std::optional<Scratch> scratch;
  while (!scratch) {
    try {
      scratch.emplace(plan.scratch_bytes(), problem.resources, device);
    } catch (const Failure& failure) {
      if (failure.status != TW_OUT_OF_MEMORY) throw;
      plan = choose_with_less(plan.scratch_bytes(), failure, problem, wanted, device);
    }
  }
  multiply(problem, plan, scratch->data(), device);
}

}  // namespace
}  // namespace tilewright

using namespace tilewright;

tw_status tw_gemm(const tw_gemm_args* args) { return tw_launch(args, &kAutomatic); }

tw_status tw_select(const tw_gemm_args* args, const tw_plan* wanted, tw_plan* chosen) {
  return at_api_boundary([&] {
    const Problem problem = validate(read_sized("args", args), Purpose::kPlanning);
    const TiledPlan kept =
        validate(read_sized("wanted", wanted ? wanted : &kAutomatic), problem, built_kernels());
    validate_size("chosen", chosen);
    const TiledPlan plan =
        problem.multiplies() ? choose(problem, kept, current_device(args->stream)) : TiledPlan{};
    write_sized("chosen", chosen, publish(plan, problem));
  });
}

tw_status tw_explain(const tw_gemm_args* args, const tw_plan* wanted, const char** text) {
  return at_api_boundary([&] {
    const Problem problem = validate(read_sized("args", args), Purpose::kPlanning);
    const TiledPlan kept =
        validate(read_sized("wanted", wanted ? wanted : &kAutomatic), problem, built_kernels());
    require(text != nullptr, "text is null");
    std::string explanation = "there is nothing to multiply\n";
    if (problem.multiplies()) {
      const Device& device = current_device(args->stream);
      explanation = explain(problem, choose_with_reasons(problem, kept, device), device);
    }
    thread_local ThreadText kept_text;
    *text = kept_text.keep(explanation);
  });
}

tw_status tw_launch(const tw_gemm_args* args, const tw_plan* plan) {
  return at_api_boundary([&] {
    const tw_gemm_args whole = read_sized("args", args);
    const Problem problem = validate(whole, Purpose::kLaunching);
    const TiledPlan wanted = validate(read_sized("plan", plan), problem, built_kernels());
    if (problem.d.empty() && !problem.clears_ungrouped) return;
    const Device& device = current_device(whole.stream);
    free_scratch_of_ended_graphs();
    if (problem.multiplies()) {
      choose_and_multiply(problem, wanted, device);
    } else if (!problem.d.empty()) {
      scale(problem, device);
    }
    if (problem.clears_ungrouped) clear_ungrouped(problem, device);
    if (problem.multiplies()) record(whole, problem);
  });
}
