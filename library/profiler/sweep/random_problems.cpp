// Shapes that nobody chose, on which a selector cannot have been fitted.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <random>

#include "sweep/sweep.hpp"
#include "tilewright/util/types.hpp"

namespace tilewright::profiler {
namespace {

constexpr double kShortestSide = 16;
constexpr double kLongestSide = 16384;

struct Range {
  double least;
  double most;
};

// The standard fixes the engine's output but not its distributions', and a seed must travel.
int64_t log_uniform(std::mt19937_64& engine, Range range, int64_t multiple) {
  const double fraction = std::ldexp(static_cast<double>(engine()), -64);
  const double side = range.least * std::pow(range.most / range.least, fraction);
  return std::max(std::llround(side / static_cast<double>(multiple)), 1LL) * multiple;
}

// The rows of one type. Braces evaluate their arguments in order, so every compiler draws alike.
std::string breadth_rows(tw_type type, std::mt19937_64& engine) {
  struct Row {
    const char* label;
    int64_t m, n, k;
    const char* layout;
    int64_t batches = 1;
  };
  // For 8 bits, cuBLASLt needs the layout tn and lines of whole 16 bytes.
  const bool is_narrow = tw_type_bits(type) == 8;
  const double longest = tw_type_bits(type) >= 64 ? 8192 : 16384;
  const auto side = [&](Range range) { return log_uniform(engine, range, is_narrow ? 16 : 8); };
  const auto count = [&](Range range) { return log_uniform(engine, range, 1); };
  const auto one_of = [&](auto... all) { return std::array{all...}[engine() % sizeof...(all)]; };
  const auto layout = [&] { return one_of("nn", "nt", "tn", "tt"); };
  const auto tiny_side = [&] { return std::max(one_of(4, 8, 16, 32, 64), is_narrow ? 16 : 4); };
  const Range long_m = {2048, longest}, long_k = {1024, longest / 2}, very_long = {1e5, 2e6};
  const Range small = {32, 384}, medium = {384, 2048}, batched = {48, 256};

  std::vector<Row> rows;
  for (const char* fixed : {"nn", "tn"}) {
    rows.push_back({"gemv", side(long_m), 1, side(long_k), fixed});
  }
  for (int i = 0; i < 3; ++i) {
    rows.push_back({"thin", side(long_m), one_of(2, 4, 8, 16, 32), side(long_k), layout()});
  }
  for (const int n : {tiny_side(), tiny_side()}) {
    rows.push_back({"gram", n, n, side(very_long), one_of("tn", "nt")});
  }
  for (const int n : {tiny_side(), tiny_side()}) {
    rows.push_back({"tall", side(very_long), n, n, "nn"});
  }
  for (const int64_t n : {side({2048, longest / 2}), side({2048, longest / 2})}) {
    rows.push_back({"update", n, n, one_of(32, 64, 128, 256), one_of("nn", "nt")});
  }
  for (const auto& [label, range] : {std::pair("small", small), std::pair("medium", medium)}) {
    for (int i = 0; i < 3; ++i) {
      rows.push_back({label, side(range), side(range), side(range), layout()});
    }
  }
  for (const int n : is_narrow
                         ? std::vector{16, 32}
                         : std::vector{one_of(3, 4, 6), one_of(8, 9, 12), one_of(16, 20, 24), 32}) {
    rows.push_back({"tiny_batch", n, n, n, layout(), count({8000, 60000})});
  }
  for (int i = 0; i < 2; ++i) {
    rows.push_back(
        {"batch", side(batched), side(batched), side(batched), layout(), count({64, 1024})});
  }
  rows.push_back({"batch_gemv", side({64, 256}), 1, side({64, 512}), "tn", count({200, 2000})});

  std::string text;
  for (const Row& row : rows) {
    text += fmt::format("{},{},{},{},{},{},{}\n", row.label, row.m, row.n, row.k,
                        tw_type_name(type), is_narrow ? "tn" : row.layout, row.batches);
  }
  return text;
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
      *side = log_uniform(engine, {kShortestSide, kLongestSide},
                          unaligned ? 1 : problem.aligned_step());
    }
    int64_t& line_of_d = order == TW_COLUMN_MAJOR ? problem.m : problem.n;
    if (unaligned && problem.aligned()) line_of_d += line_of_d < kLongestSide ? 1 : -1;
  }
  return problems;
}

std::string breadth_workload(uint32_t seed) {
  std::mt19937_64 engine(seed);
  std::string text = "label,m,n,k,type,layout,batches\n";
  for (const tw_type type : {TW_BF16, TW_CF32, TW_CF64, TW_E4M3, TW_F32, TW_F64, TW_S8, TW_TF32}) {
    text += breadth_rows(type, engine);
  }
  return text;
}

}  // namespace tilewright::profiler
