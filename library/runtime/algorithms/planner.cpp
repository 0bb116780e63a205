#include "runtime/algorithms/planner.hpp"

#include <array>
#include <optional>
#include <utility>

#include "runtime/algorithms/plan_cache.hpp"
#include "runtime/algorithms/tuned.hpp"
#include "runtime/memory/pool.hpp"
#include "runtime/problem/describe.hpp"
#include "runtime/support/error.hpp"
#include "runtime/support/once.hpp"
#include "runtime/support/singleton.hpp"

namespace tilewright {
namespace {

constexpr std::array kAlgorithms{&kTiledAlgorithm, &kSkinnyAlgorithm, &kScaleAlgorithm};

PlanCache& cache_of(const Device& device) {
  struct Caches : OncePer<Device::Partition, std::unique_ptr<PlanCache>> {};
  return *singleton<Caches>().get(device.partition(), std::make_unique<PlanCache>);
}

// The arena does not know its size, so this is what keeps a plan within the caller's workspace.
void require_fits(const ExecutionPlan& plan, const Resources& resources) {
  const size_t limit = resources.scratch_limit.value_or(SIZE_MAX);
  if (plan.scratch_bytes() <= limit) return;
  fail(TW_WORKSPACE_TOO_SMALL, "the plan needs a workspace of at least ", plan.scratch_bytes(),
       " bytes, and the call allows ", limit);
}

// A tuning file makes the choices that the caller has left open.
SharedPlan tuned_or_fastest(const Problem& key, const PlanRequest& request, const Device& device,
                            std::string* reasons) {
  if (key.multiplies() && request.tiled.is_automatic(key)) {
    if (const std::optional<TiledPlan> tuned = tuned_plan(key, device)) {
      const tw_algorithm algorithm = tuned->entry->description.algorithm;
      if (request.algorithm == TW_ALGORITHM_AUTO || request.algorithm == algorithm) {
        return fastest_plan(kAlgorithms, key, {algorithm, *tuned, true}, device, reasons);
      }
    }
  }
  return fastest_plan(kAlgorithms, key, request, device, reasons);
}

// A call takes more than the pool keeps only if that is faster even in a program that synchronises
// after every call, and so has the rest mapped anew each time.
SharedPlan plan_afresh(const Problem& key, const PlanRequest& request, const Device& device,
                       std::string* reasons) {
  SharedPlan large = tuned_or_fastest(key, request, device, reasons);
  if (!key.resources.is_pooled || large->scratch_bytes() <= kPoolBytes) return large;

  Problem within_pool = key;
  within_pool.resources.scratch_cap = kPoolBytes;
  std::string its_reasons;
  SharedPlan small =
      tuned_or_fastest(within_pool, request, device, reasons ? &its_reasons : nullptr);
  const auto microseconds = [&](const SharedPlan& plan) {
    return plan->cycles() / device.cycles_per_microsecond +
           microseconds_to_map(plan->scratch_bytes());
  };
  if (microseconds(large) <= microseconds(small)) return large;
  if (reasons) *reasons = its_reasons;
  return small;
}

}  // namespace

SharedPlan fastest_plan(std::span<const Algorithm* const> algorithms, const Problem& problem,
                        const PlanRequest& request, const Device& device, std::string* reasons) {
  SharedPlan best;
  std::optional<Failure> refusal;
  for (const Algorithm* algorithm : algorithms) {
    if (request.algorithm != TW_ALGORITHM_AUTO && request.algorithm != algorithm->id) continue;
    if (!algorithm->supports(problem)) continue;
    if (best && algorithm->floor && best->cycles() <= algorithm->floor(problem, device)) continue;
    try {
      std::string text;
      SharedPlan plan = algorithm->plan(problem, request, device, reasons ? &text : nullptr);
      require_fits(*plan, problem.resources);
      if (best && best->cycles() <= plan->cycles()) continue;
      best = std::move(plan);
      if (reasons) *reasons = concat(tw_algorithm_name(algorithm->id), ", ", text);
    } catch (const Failure& failure) {
      if (!refusal) refusal = failure;
    }
  }
  if (best) return best;
  if (refusal) fail(refusal->status, refusal->message);
  fail(TW_UNSUPPORTED, "algorithm is ", tw_algorithm_name(request.algorithm),
       ", which does not support ", describe(problem));
}

SharedPlan plan_call(const Problem& problem, const PlanRequest& request, const Device& device,
                     std::string* explanation) {
  const Problem key = plan_key(problem, device);
  if (explanation) {
    SharedPlan plan = plan_afresh(key, request, device, explanation);
    *explanation = concat(describe(problem), ": ", *explanation);
    return plan;
  }
  if (request.algorithm != TW_ALGORITHM_AUTO) return plan_afresh(key, request, device, nullptr);

  PlanCache& cache = cache_of(device);
  SharedPlan plan = cache.find(key);
  if (plan) return plan;
  plan = plan_afresh(key, request, device, nullptr);
  cache.keep(key, plan);
  return plan;
}

}  // namespace tilewright
