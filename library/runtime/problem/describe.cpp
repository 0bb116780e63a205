#include "runtime/problem/describe.hpp"

#include "runtime/support/error.hpp"

namespace tilewright {

std::string describe(const Problem& problem) {
  const Problem own = problem.flipped ? flip(problem) : problem;
  return concat(own.m(), 'x', own.n(), 'x', own.k(), problem.flipped ? " row-major" : "",
                own.batches() == 1 ? "" : concat(" in ", own.batches(), " batches"),
                own.d.indirect ? " by pointers" : "", ", as ",
                problem.signature().types_and_layout(),
                problem.arithmetic == TW_ARITHMETIC_DEFAULT
                    ? ""
                    : concat(" with ", tw_arithmetic_name(problem.arithmetic)),
                problem.grouped ? concat(", in ", problem.groups.count, " groups") : "",
                problem.epilogue ? concat(", with the epilogue ", problem.epilogue->name) : "",
                problem.batch_invariant ? ", batch-invariant" : "");
}

}  // namespace tilewright
