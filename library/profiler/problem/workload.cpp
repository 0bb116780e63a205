#include "problem/workload.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <set>
#include <sstream>
#include <stdexcept>
#include <tuple>
#include <utility>

#include "formats/csv.hpp"
#include "formats/input_file.hpp"
#include "formats/text.hpp"
#include "problem/values.hpp"
#include "tilewright/util/types.hpp"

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

const Fields kRequiredColumns = {"m", "n", "k", "type", "layout"};
constexpr std::string_view kSeparators = ",;\t|";  // Spreadsheets save any of them.

const Fields& optional_columns() {
  static const Fields kColumns = [] {
    Fields columns = {"label", "output", "beta",        "order",      "batches", "lda",
                      "ldb",   "ldd",    "accumulator", "arithmetic", "batching"};
    for (const EpilogueField& field : epilogue_fields()) columns.emplace_back(field.name);
    columns.emplace_back("notes");
    return columns;
  }();
  return kColumns;
}

// "bf16", or unlike types as kernel names join them: "e4m3xe5m2".
std::pair<tw_type, tw_type> parse_inputs(const std::string& field) {
  const size_t x = field.find_first_of("xX");
  const tw_type a = parse_type("type", field.substr(0, x));
  return {a, x == std::string::npos ? a : parse_type("the type of B", field.substr(x + 1))};
}

void require_room(std::string_view column, const util::Layout& matrix) {
  const std::string ld = std::to_string(matrix.line_stride());
  if (matrix.line_stride() < matrix.line_length()) {
    refuse(
        column, ld,
        fmt::format("empty, or at least the {} elements that it steps over", matrix.line_length()));
  }
  if (const int unit = util::elements_per_byte(matrix.type); matrix.ld % unit != 0) {
    refuse(column, ld, fmt::format("a multiple of {}, so that lines start on whole bytes", unit));
  }
}

std::pair<tw_op, tw_op> parse_layout(const std::string& field) {
  const std::string layout = lowered(field);
  if (layout.size() != 2 || layout.find_first_not_of(kOpLetters) != std::string::npos) {
    refuse("layout", field, "two of the letters n, t, c (conjugate transpose) and r (conjugate)");
  }
  return {static_cast<tw_op>(kOpLetters.find(layout[0])),
          static_cast<tw_op>(kOpLetters.find(layout[1]))};
}

// What depends on several of a row's fields.
void normalize_row(Problem& problem) {
  if (problem.d_type == TW_TYPE_DEFAULT) problem.d_type = tw_type_describe(problem.a_type)->output;
  problem.set_accumulator(problem.accumulator);
  if (!util::is_complex(problem.a_type)) {
    for (tw_op* op : {&problem.op_a, &problem.op_b}) *op = op_that(transposes(*op), false);
    if (problem.beta.imag() != 0) refuse("beta", scalar_name(problem.beta), "real, as the type is");
  }
  if (!suits(problem.arithmetic, problem.a_type)) {
    std::string allowed = fmt::format("one that {} has:", tw_type_name(problem.a_type));
    for (int i = 0; const char* name = tw_arithmetic_name(static_cast<tw_arithmetic>(i)); ++i) {
      if (suits(static_cast<tw_arithmetic>(i), problem.a_type)) allowed += fmt::format(" {}", name);
    }
    refuse("arithmetic", tw_arithmetic_name(problem.arithmetic), allowed);
  }
  problem.normalize();
  const auto [a, b, d] = problem.layouts();
  require_room("lda", a);
  require_room("ldb", b);
  require_room("ldd", d);
}

Fields parse_header(const Fields& fields) {
  Fields columns;
  for (const std::string& field : fields) {
    const std::string column = lowered(field);
    if (column.empty()) {
      columns.emplace_back();
      continue;
    }
    if (!contains(kRequiredColumns, column) && !contains(optional_columns(), column)) {
      throw std::invalid_argument(fmt::format(
          "unknown column {}; expected a header with {} and optionally {}", string_literal(field),
          fmt::join(kRequiredColumns, ","), fmt::join(optional_columns(), ",")));
    }
    if (contains(columns, column)) {
      throw std::invalid_argument(fmt::format("column '{}' appears twice", column));
    }
    columns.push_back(column);
  }
  for (const std::string& column : kRequiredColumns) {
    if (!contains(columns, column)) {
      throw std::invalid_argument(fmt::format("the header lacks column '{}'", column));
    }
  }
  return columns;
}

Problem parse_row(const Fields& columns, const Fields& fields) {
  Problem problem;
  for (size_t i = 0; i < columns.size(); ++i) {
    const std::string& column = columns[i];
    const std::string& field = fields[i];
    if (field.empty() && contains(optional_columns(), column)) continue;
    if (column.empty() && !field.empty()) {
      refuse(fmt::format("field {}", i + 1), field, "empty, as its column has no name");
    }
    if (column == "label") problem.label = field;
    if (column == "m") problem.m = parse_size(column, field);
    if (column == "n") problem.n = parse_size(column, field);
    if (column == "k") problem.k = parse_size(column, field);
    if (column == "type") std::tie(problem.a_type, problem.b_type) = parse_inputs(field);
    if (column == "output") problem.d_type = parse_type(column, field);
    if (column == "layout") std::tie(problem.op_a, problem.op_b) = parse_layout(field);
    if (column == "beta") problem.beta = parse_scalar(column, field);
    if (column == "order") problem.order = parse_order(column, field);
    if (column == "batches") problem.batches = parse_size(column, field);
    if (column == "lda") problem.lda = parse_size(column, field);
    if (column == "ldb") problem.ldb = parse_size(column, field);
    if (column == "ldd") problem.ldd = parse_size(column, field);
    if (column == "accumulator") problem.accumulator = parse_type(column, field);
    if (column == "arithmetic") problem.arithmetic = parse_arithmetic(column, field);
    if (column == "batching") problem.batching = parse_batching(column, field);
    for (const EpilogueField& one : epilogue_fields()) {
      if (column == one.name) one.parse(column, field, problem.epilogue_args);
    }
  }
  normalize_row(problem);
  return problem;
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
  if (!at("accum").empty()) problem.set_accumulator(parsed(parse_type, "accum"));
  for (const EpilogueField& field : epilogue_fields()) {
    if (!at(field.name).empty()) field.parse(field.name, at(field.name), problem.epilogue_args);
  }
  return problem;
}

std::vector<Problem> parse_workload(std::istream& text, const std::string& file_name) {
  Fields columns;
  bool holds_results = false;
  std::set<std::string> seen;
  std::vector<Problem> problems;
  const auto take_header = [&](const Fields& header) {
    holds_results = find_column(header, "Operation") && find_column(header, "A");
    columns = holds_results ? header : parse_header(header);
  };
  const auto take_row = [&](const Fields& cells) {
    if (!holds_results) return problems.push_back(parse_row(columns, cells));
    // A problem has a row for each plan, and one for the peer.
    const ResultRow row = {columns, cells};
    Problem problem = row.problem();
    normalize_row(problem);
    if (seen.insert(row.at("Problem") + " " + problem.in_words()).second) {
      problems.push_back(problem);
    }
  };
  const int end_line =
      read_csv(text, file_name, take_header, take_row, {kSeparators, kRequiredColumns});
  if (problems.empty()) {
    throw std::runtime_error(
        fmt::format("{}:{}: the file ends before its first problem", file_name, end_line));
  }
  return problems;
}

std::vector<Problem> read_workload(const std::string& path) {
  std::istringstream text(read_file(path, kMostCsvBytes));
  return parse_workload(text, path);
}

}  // namespace tilewright::profiler
