#include "problem.hpp"

#include <algorithm>
#include <stdexcept>
#include <utility>

#include "text.hpp"
#include "tilewright/util/matrix.hpp"
#include "value_arrays.hpp"
#include "values.hpp"

namespace tilewright::profiler {

namespace {

// `groups` is the number of those whose weights count, or 1.
double sum_of_bytes(const Problem& problem, int64_t Storage::* line, bool with_a_and_b,
                    int64_t groups) {
  const auto bytes = [&](const Storage& matrix) {
    return static_cast<double>(matrix.*line) * static_cast<double>(matrix.line_count) *
           tw_type_bits(matrix.type) / 8;
  };
  const auto [weights, tokens, d] = problem.column_major().storage();
  const double operands =
      bytes(weights) * static_cast<double>(groups * problem.products()) + bytes(tokens);
  double sum = ((with_a_and_b ? operands : 0) + bytes(d) * (problem.reads_c() ? 2 : 1)) *
               static_cast<double>(problem.batches);
  for (const ValueArray& array : value_arrays(problem)) {
    const util::Layout& layout = array.layout;
    const int64_t owners = problem.is_grouped() ? std::min(layout.batches, groups) : layout.batches;
    sum += bytes({layout.type, layout.line_length(), layout.line_count(), layout.line_stride()}) *
           static_cast<double>(owners);
  }
  return sum;
}

void contradiction_if(bool wrong, const char* cause) {
  if (wrong) throw std::invalid_argument(cause);
}

void settle_block_scales(Problem& problem) {
  const bool in_a = problem.weights() == TW_OPERAND_A;
  Values& of_weights = in_a ? problem.extras.a_scale : problem.extras.b_scale;
  Values& of_tokens = in_a ? problem.extras.b_scale : problem.extras.a_scale;
  const bool is_named = problem.arithmetic == TW_ARITHMETIC_BLOCKSCALE;
  if (!is_named && !of_weights.has_blocks() && !of_tokens.has_blocks()) return;
  contradiction_if(!util::is_fp8(problem.a_type), "block scales are only for e4m3 and e5m2");
  contradiction_if(!is_named && problem.arithmetic != TW_ARITHMETIC_DEFAULT,
                   "block scales go with no arithmetic but blockscale");
  const bool along_k = of_weights.along_k || of_tokens.along_k;
  for (Values* scale : {&of_weights, &of_tokens}) {
    contradiction_if(scale->exists() && !scale->has_blocks(),
                     "with block scales, a_scale and b_scale must both be block");
    if (!scale->exists()) scale->along_k = along_k;
  }
  of_weights.span = TW_PER_128X128;
  of_tokens.span = TW_PER_1X128;
  problem.arithmetic = TW_ARITHMETIC_BLOCKSCALE;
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
    case TW_ARITHMETIC_BLOCKSCALE:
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

void Problem::settle_extras() {
  settle_block_scales(*this);
  if (extras.bias.type == usual_bias_type()) extras.bias.type = TW_TYPE_DEFAULT;
  for (Values* scale : {&extras.a_scale, &extras.b_scale, &extras.d_scale}) {
    if (scale->type == TW_F32) scale->type = TW_TYPE_DEFAULT;
  }
  contradiction_if(!extras.formula.empty() && extras.has_standard_epilogue(),
                   "a manifest's epilogue goes with no bias, activation, amax or gate, and with no "
                   "scales but block scales");
  contradiction_if(extras.gate && reads_c(), "with a gate, beta must be 0");
  contradiction_if(is_grouped() && (batches != 1 || batching != TW_BATCH_STRIDED),
                   "a product with groups has no batches");
}

tw_operand Problem::weights() const { return order == TW_ROW_MAJOR ? TW_OPERAND_B : TW_OPERAND_A; }

tw_type Problem::usual_bias_type() const {
  if (d_type == TW_F16 || d_type == TW_BF16) return d_type;
  return util::is_fp8(a_type) || util::is_fp8(d_type) ? TW_BF16 : TW_F32;
}

const tw_epilogue* Problem::formula() const {
  return extras.formula.empty() ? nullptr : tw_epilogue_find(extras.formula.c_str());
}

Problem Problem::plain() const {
  Problem result = *this;
  result.extras = {};
  if (arithmetic == TW_ARITHMETIC_BLOCKSCALE) result.arithmetic = TW_ARITHMETIC_DEFAULT;
  if (!extras.gate) return result;
  (order == TW_ROW_MAJOR ? result.n : result.m) *= 2;
  (order == TW_ROW_MAJOR ? result.ldb : result.lda) = result.ldd = 0;
  return result;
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
  Extras& flipped = result.extras;
  std::swap(flipped.a_scale, flipped.b_scale);
  for (tw_span* span : {&flipped.a_scale.span, &flipped.b_scale.span, &flipped.bias.span}) {
    *span = transposed(*span);
  }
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
         static_cast<double>(k) * static_cast<double>(batches) * products();
}

double Problem::bytes() const {
  const int64_t used = extras.groups.count - std::ranges::count(extras.groups.sizes(tokens()), 0);
  return sum_of_bytes(*this, &Storage::line_length, alpha != 0.0, std::max<int64_t>(used, 1));
}

double Problem::footprint() const {
  return sum_of_bytes(*this, &Storage::ld, true, std::max(extras.groups.count, 1));
}

std::string Problem::type_name() const {
  return inputs_name(*this) + (d_type != a_type ? std::string(">") + tw_type_name(d_type) : "");
}

std::string Problem::kernel_types() const {
  return fmt::format("{}_{}_{}", inputs_name(*this), tw_type_name(sum_type()),
                     tw_type_name(d_type));
}

std::string Problem::precision() const {
  return type_name() + unusual_sums(*this) + extras.in_words();
}

std::string Problem::layout() const { return {kOpLetters[op_a], kOpLetters[op_b]}; }

std::string Problem::plain_layout() const {
  return {transposes(op_a) ? 't' : 'n', transposes(op_b) ? 't' : 'n'};
}

std::string Problem::details() const {
  std::string text = unusual_sums(*this) + extras.in_words();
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
  const bool has_arithmetic =
      kernel.arithmetic == arithmetic ||
      (kernel.arithmetic == TW_ARITHMETIC_DEFAULT && only_permits(arithmetic));
  const std::string needed = extras.epilogue();
  const std::string offered = kernel.epilogue != nullptr ? kernel.epilogue->name : "";
  const bool has_variants = (kernel.grouped != 0) == is_grouped() &&
                            (offered == needed || (offered == "fused" && needed.empty()));
  const bool has_layout = transposes(kernel.op_a) == transposes(own.op_a) &&
                          transposes(kernel.op_b) == transposes(own.op_b);
  return has_types && has_arithmetic && has_variants && (has_layout || kernel.any_layout != 0);
}

}  // namespace tilewright::profiler
