#include "runtime/problem/describe.hpp"

#include "runtime/support/error.hpp"

namespace tilewright {

std::string describe(const Problem& problem) {
  const Problem own = problem.flipped ? flip(problem) : problem;
  return concat(own.m(), 'x', own.n(), 'x', own.k(), problem.flipped ? " row-major" : "",
                own.batches() == 1 ? "" : concat(" in ", own.batches(), " batches"),
                own.d.indirect ? " by pointers" : "", ", as ", signature_of(problem),
                problem.arithmetic == TW_ARITHMETIC_DEFAULT
                    ? ""
                    : concat(" with ", tw_arithmetic_name(problem.arithmetic)),
                problem.grouped ? concat(", in ", problem.groups.count, " groups") : "",
                problem.epilogue ? concat(", with the epilogue ", problem.epilogue->name) : "",
                problem.batch_invariant ? ", batch-invariant" : "");
}

std::string types_of(const Problem& problem) {
  std::string inputs = tw_type_name(problem.a.type);
  if (problem.b.type != problem.a.type) inputs += concat('x', tw_type_name(problem.b.type));
  return concat(inputs, '_', tw_type_name(problem.accumulator), '_', tw_type_name(problem.d.type));
}

std::string signature_of(const Problem& problem) {
  const auto letter = [](const Matrix& operand) { return operand.row_major ? 't' : 'n'; };
  return concat(types_of(problem), '_', letter(problem.a), letter(problem.b));
}

std::string variants_of(const Problem& problem) {
  const bool is_needed =
      problem.arithmetic == TW_ARITHMETIC_AND || problem.arithmetic == TW_ARITHMETIC_BLOCKSCALE;
  return concat(is_needed ? concat('_', tw_arithmetic_name(problem.arithmetic)) : "",
                problem.grouped ? "_grouped" : "",
                problem.epilogue ? concat("_epi_", problem.epilogue->name) : "");
}

}  // namespace tilewright
