#include "problem.hpp"

#include <algorithm>
#include <utility>

#include "text.hpp"
#include "tilewright/util/matrix.hpp"
#include "values.hpp"

namespace tilewright::profiler {

namespace {

double sum_of_bytes(const Problem& problem, int64_t Storage::* line, bool with_a_and_b) {
  const auto bytes = [&](const Storage& matrix) {
    return static_cast<double>(matrix.*line) * static_cast<double>(matrix.line_count) *
           tw_type_bits(matrix.type) / 8;
  };
  const auto [a, b, d] = problem.storage();
  return ((with_a_and_b ? bytes(a) + bytes(b) : 0) + bytes(d) * (problem.reads_c() ? 2 : 1)) *
         static_cast<double>(problem.batches);
}

std::string inputs_name(const Problem& problem) {
  const std::string a = tw_type_name(problem.a_type);
  return problem.b_type == problem.a_type ? a : a + "x" + tw_type_name(problem.b_type);
}

// In the words of a workload's columns, each after a space.
std::string unusual_sums(const Problem& problem) {
  std::string text;
  if (problem.accumulator != TW_TYPE_DEFAULT) {
    text += fmt::format(" accumulator={}", tw_type_name(problem.accumulator));
  }
  if (problem.arithmetic != TW_ARITHMETIC_DEFAULT) {
    text += fmt::format(" arithmetic={}", tw_arithmetic_name(problem.arithmetic));
  }
  return text;
}

}  // namespace

bool suits(tw_arithmetic arithmetic, tw_type input) {
  switch (arithmetic) {
    case TW_ARITHMETIC_FASTACC: return util::is_fp8(input);
    case TW_ARITHMETIC_TF32X3: return input == TW_F32;
    case TW_ARITHMETIC_AND: return input == TW_B1;
    default: return true;
  }
}

bool Storage::aligned() const { return ld % 128 * tw_type_bits(type) % 128 == 0; }

void Problem::sum_in(tw_type type) {
  accumulator = type == util::default_accumulator(a_type) ? TW_TYPE_DEFAULT : type;
}

tw_type Problem::sum_type() const {
  return accumulator != TW_TYPE_DEFAULT ? accumulator : util::default_accumulator(a_type);
}

Problem Problem::column_major() const {
  Problem result = *this;
  if (order == TW_COLUMN_MAJOR) return result;
  result.order = TW_COLUMN_MAJOR;
  std::swap(result.m, result.n);
  std::swap(result.a_type, result.b_type);
  std::swap(result.op_a, result.op_b);
  std::swap(result.lda, result.ldb);
  if (constant == TW_CONSTANT_A) result.constant = TW_CONSTANT_B;
  if (constant == TW_CONSTANT_B) result.constant = TW_CONSTANT_A;
  return result;
}

std::array<Storage, 3> Problem::storage() const {
  const auto of = [&](tw_type type, tw_op op, int64_t rows, int64_t columns, int64_t ld) {
    const util::Layout layout = {type, rows, columns, util::order_of(op, order), ld};
    return Storage{type, layout.line_length(), layout.line_count(), layout.line_stride()};
  };
  return {of(a_type, op_a, m, k, lda), of(b_type, op_b, k, n, ldb), of(d_type, TW_OP_N, m, n, ldd)};
}

bool Problem::aligned() const { return std::ranges::all_of(storage(), &Storage::aligned); }

int64_t Problem::aligned_step() const {
  return std::max(128 / std::min(tw_type_bits(a_type), tw_type_bits(d_type)), 8);
}

double Problem::flops() const {
  if (alpha == 0.0) return 0;
  return (util::is_complex(a_type) ? 8 : 2) * static_cast<double>(m) * static_cast<double>(n) *
         static_cast<double>(k) * static_cast<double>(batches);
}

double Problem::bytes() const { return sum_of_bytes(*this, &Storage::line_length, alpha != 0.0); }

double Problem::footprint() const { return sum_of_bytes(*this, &Storage::ld, true); }

std::string Problem::type_name() const {
  return inputs_name(*this) + (d_type != a_type ? std::string(">") + tw_type_name(d_type) : "");
}

std::string Problem::kernel_types() const {
  return fmt::format("{}_{}_{}", inputs_name(*this), tw_type_name(sum_type()),
                     tw_type_name(d_type));
}

std::string Problem::precision() const { return type_name() + unusual_sums(*this); }

std::string Problem::layout() const { return {kOpLetters[op_a], kOpLetters[op_b]}; }

std::string Problem::plain_layout() const {
  return {transposes(op_a) ? 't' : 'n', transposes(op_b) ? 't' : 'n'};
}

std::string Problem::details() const {
  std::string text = unusual_sums(*this);
  if (order == TW_ROW_MAJOR) text += " order=row";
  if (alpha != 1.0) text += " alpha=" + scalar_name(alpha);
  if (beta != 0.0) text += " beta=" + scalar_name(beta);
  if (batches != 1) text += fmt::format(" batches={}", batches);
  if (batching == TW_BATCH_POINTERS) text += " batching=pointers";
  if (lda != 0) text += fmt::format(" lda={}", lda);
  if (ldb != 0) text += fmt::format(" ldb={}", ldb);
  if (ldd != 0) text += fmt::format(" ldd={}", ldd);
  return trimmed(text);
}

std::string Problem::in_words() const {
  return trimmed(
      fmt::format("{} {}x{}x{} {} {} {}", label, m, n, k, type_name(), layout(), details()));
}

std::array<std::string, 3> Problem::operand_names() const {
  const auto name = [&](tw_type type, tw_op op) {
    return fmt::format("{}:{}", tw_type_name(type), order_name(util::order_of(op, order)));
  };
  return {name(a_type, op_a), name(b_type, op_b), name(d_type, TW_OP_N)};
}

bool Problem::fits(const tw_kernel& kernel) const {
  const Problem own = column_major();
  const bool has_types = kernel.a_type == own.a_type && kernel.b_type == own.b_type &&
                         kernel.accumulator == sum_type() && kernel.d_type == d_type;
  // The other arithmetics only permit a faster way to the same product.
  const bool has_arithmetic =
      kernel.arithmetic == arithmetic ||
      (kernel.arithmetic == TW_ARITHMETIC_DEFAULT && arithmetic != TW_ARITHMETIC_AND);
  const bool has_layout = transposes(kernel.op_a) == transposes(own.op_a) &&
                          transposes(kernel.op_b) == transposes(own.op_b);
  return has_types && has_arithmetic && (has_layout || kernel.any_layout != 0);
}

}  // namespace tilewright::profiler
