#include "runtime/algorithms/request.hpp"

#include "runtime/api/sized_struct.hpp"

namespace tilewright {

PlanRequest validate_request(const tw_plan& given, const Problem& problem, Registry registry) {
  require(tw_algorithm_name(given.algorithm) != nullptr, "algorithm is ", given.algorithm,
          ", which is not one of its values");
  if (given.reserved != 0) refuse_unknown_field("plan");
  const TiledPlan tiled = validate_tiled_plan(given, problem, registry);
  // One plan may serve calls with and without anything to multiply, whichever it was selected for.
  if (!problem.multiplies()) return {};
  if (tiled.entry) return {tiled.entry->description.algorithm, tiled};
  // Only the tiled algorithm is sure to keep a split or a raster that the caller chose.
  if (!tiled.is_automatic(problem) && given.algorithm != TW_ALGORITHM_SKINNY) {
    return {TW_ALGORITHM_TILED, tiled};
  }
  return {given.algorithm == TW_ALGORITHM_SCALE ? TW_ALGORITHM_AUTO : given.algorithm, tiled};
}

}  // namespace tilewright
