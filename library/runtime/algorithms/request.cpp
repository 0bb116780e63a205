#include "runtime/algorithms/request.hpp"

#include "runtime/api/sized_struct.hpp"

namespace tilewright {

PlanRequest validate_request(const tw_plan& given, const Problem& problem, Registry registry) {
  require(tw_algorithm_name(given.algorithm) != nullptr, "algorithm is ", given.algorithm,
          ", which is not one of its values");
  if (given.reserved != 0) refuse_unknown_field("plan");
  // One plan may serve calls with and without anything to multiply, whichever it was selected for.
  const bool is_choice = problem.multiplies() && given.algorithm != TW_ALGORITHM_SCALE;
  return {is_choice ? given.algorithm : TW_ALGORITHM_AUTO, validate(given, problem, registry)};
}

}  // namespace tilewright
