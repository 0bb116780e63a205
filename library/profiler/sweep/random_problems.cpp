#include "sweep/random_problems.hpp"

#include <algorithm>
#include <cmath>
#include <random>

#include "tilewright/util/types.hpp"

namespace tilewright::profiler {
namespace {

constexpr double kShortestSide = 16;
constexpr double kLongestSide = 16384;

// The standard fixes the engine's output but not its distributions', and a seed must travel.
int64_t random_side(std::mt19937_64& engine, int64_t multiple) {
  const double fraction = std::ldexp(static_cast<double>(engine()), -64);
  const double side = kShortestSide * std::pow(kLongestSide / kShortestSide, fraction);
  return std::max(std::llround(side / static_cast<double>(multiple)), 1LL) * multiple;
}

}  // namespace

std::vector<Problem> random_problems(const Options& options) {
  std::mt19937_64 engine(options.seed);
  const auto either = [&](auto first, auto second) { return engine() % 2 == 0 ? first : second; };
  const auto only = [](const OperandFilters& filters) {
    return filters.empty() ? OperandFilter() : filters.front();
  };
  const OperandFilter a = only(options.a), b = only(options.b), c = only(options.c),
                      d = only(options.d);
  const tw_order order = d.order.value_or(c.order.value_or(TW_COLUMN_MAJOR));
  const auto op_of = [&](const OperandFilter& operand, tw_type type, tw_order along_k) {
    const tw_op drawn = either(TW_OP_N, TW_OP_T);
    const bool only_along_k = util::elements_per_byte(type) > 1;
    if (!operand.order && !only_along_k) return drawn;
    return operand.order.value_or(along_k) == order ? TW_OP_N : TW_OP_T;
  };
  std::vector<Problem> problems(options.random_count);
  for (size_t i = 0; i < problems.size(); ++i) {
    const bool unaligned = i % 4 == 3;
    Problem& problem = problems[i];
    problem.label = unaligned ? "unaligned" : "aligned";
    problem.a_type = a.type.value_or(b.type.value_or(either(TW_BF16, TW_F16)));
    problem.b_type = b.type.value_or(problem.a_type);
    problem.d_type = d.type.value_or(c.type.value_or(tw_type_describe(problem.a_type)->output));
    problem.op_a = op_of(a, problem.a_type, TW_ROW_MAJOR);
    problem.op_b = op_of(b, problem.b_type, TW_COLUMN_MAJOR);
    problem.order = order;
    for (int64_t* side : {&problem.m, &problem.n, &problem.k}) {
      *side = random_side(engine, unaligned ? 1 : problem.aligned_step());
    }
    int64_t& line_of_d = order == TW_COLUMN_MAJOR ? problem.m : problem.n;
    if (unaligned && problem.aligned()) line_of_d += line_of_d < kLongestSide ? 1 : -1;
  }
  return problems;
}

}  // namespace tilewright::profiler
