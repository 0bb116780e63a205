#include "runtime/algorithms/plan_cache.hpp"

namespace tilewright {
namespace {

size_t slot_of(const Problem& problem) {
  constexpr uint64_t kGoldenRatio = 0x9E3779B97F4A7C15;  // It spreads round numbers well.
  const int64_t types =
      (problem.arithmetic * std::ssize(kTypes) + problem.a.type) * std::ssize(kTypes) +
      problem.d.type;
  const auto epilogue = static_cast<int64_t>(reinterpret_cast<uintptr_t>(problem.epilogue));
  const int64_t kind = (4 * types + 2 * problem.a.row_major + problem.b.row_major) ^ epilogue;
  uint64_t hash = 0;
  for (const int64_t field : {problem.m(), problem.n(), problem.k(), problem.a.batches, kind}) {
    hash = ((hash ^ hash >> 32) + field) * kGoldenRatio;
  }
  return hash >> (64 - RecentPlans::kSlotBits);
}

}  // namespace

Problem essence_of(const Problem& problem, const Device& device) {
  Problem essence = problem;
  for (Matrix* matrix : {&essence.a, &essence.b, &essence.c, &essence.d, &essence.gate}) {
    matrix->data = reinterpret_cast<std::byte*>(matrix->address() % kCacheLineBytes);
  }
  essence.a.conjugated = essence.b.conjugated = false;
  essence.alpha = {problem.alpha != 0 ? 1.0 : 0.0, 0};
  essence.beta = {problem.beta != 0 ? 1.0 : 0.0, 0};
  essence.alpha_on_device = essence.beta_on_device = nullptr;
  essence.groups.ends = nullptr;
  essence.a_blocks = essence.b_blocks = essence.gate_blocks = {};
  essence.epilogue_args = {};
  const Resources& given = problem.resources;
  const bool can_allocate = given.allocate || device.has_memory_pools;
  essence.resources = {};
  essence.resources.scratch_limit =
      can_allocate ? given.scratch_limit : given.scratch_limit.value_or(0);
  essence.resources.is_pooled = given.is_pooled;
  essence.resources.sm_limit = given.sm_limit;
  return essence;
}

std::optional<TiledPlan> RecentPlans::find(const Problem& essence) const {
  const std::scoped_lock lock(mutex_);
  const std::optional<Slot>& slot = slots_[slot_of(essence)];
  return slot && slot->essence == essence ? std::optional(slot->plan) : std::nullopt;
}

void RecentPlans::keep(const Problem& essence, const TiledPlan& plan) {
  const std::scoped_lock lock(mutex_);
  slots_[slot_of(essence)] = {essence, plan};
}

}  // namespace tilewright
