#include "result_row.hpp"

#include <utility>

#include "text.hpp"
#include "values.hpp"

namespace tilewright::profiler {
namespace {

std::pair<tw_type, tw_order> operand_in(const ResultRow& row, const char* column) {
  const auto [type, order] = parse_operand(column, row.at(column));
  if (!type || !order) refuse(column, row.at(column), "TYPE:ORDER");
  return {*type, *order};
}

int64_t leading_dimension_in(const ResultRow& row, const char* column) {
  const std::string cell = row.at(column, "0");
  return as_real(cell) == 0.0 ? 0 : parse_size(column, cell);
}

}  // namespace

std::string ResultRow::at(const char* column, const std::string& otherwise) const {
  const std::optional<size_t> index = find_column(header, column);
  return index && !cells[*index].empty() ? without_apostrophe(cells[*index]) : otherwise;
}

Problem ResultRow::problem() const {
  const auto parsed = [&](auto parse, const char* column, const char* otherwise = "") {
    return parse(column, at(column, otherwise));
  };
  const auto [a_type, a_order] = operand_in(*this, "A");
  const auto [b_type, b_order] = operand_in(*this, "B");
  const auto [d_type, order] = operand_in(*this, "D");
  const Conjugation conjugation = parsed(parse_conjugation, "conjugate", "none");
  Problem problem = {.label = at("Label"),
                     .m = parsed(parse_size, "m"),
                     .n = parsed(parse_size, "n"),
                     .k = parsed(parse_size, "k"),
                     .a_type = a_type,
                     .b_type = b_type,
                     .d_type = d_type,
                     .op_a = op_that(a_order != order, conjugates_a(conjugation)),
                     .op_b = op_that(b_order != order, conjugates_b(conjugation)),
                     .alpha = parsed(parse_scalar, "alpha", "1"),
                     .beta = parsed(parse_scalar, "beta", "0"),
                     .order = order,
                     .batches = parsed(parse_size, "batch_count", "1"),
                     .lda = leading_dimension_in(*this, "lda"),
                     .ldb = leading_dimension_in(*this, "ldb"),
                     .ldd = leading_dimension_in(*this, "ldd"),
                     .arithmetic = parsed(parse_arithmetic, "arithmetic", "default"),
                     .batching = parsed(parse_batching, "batching", "strided")};
  if (!at("accum").empty()) problem.sum_in(parsed(parse_type, "accum"));
  for (const ExtraField& field : extra_fields()) {
    if (!at(field.name).empty()) field.parse(field.name, at(field.name), problem.extras);
  }
  return problem;
}

}  // namespace tilewright::profiler
