// A product to measure, in its caller's terms.
#pragma once

#include <array>
#include <complex>
#include <cstdint>
#include <string>

#include "problem/epilogue_arguments.hpp"
#include "tilewright/tilewright.h"
#include "tilewright/util/fill.hpp"
#include "tilewright/util/matrix.hpp"

namespace tilewright::profiler {

// What the operands hold.
struct Fill {
  // Integers take this default to mean values that suit their types: see distribution_for().
  util::Distribution distribution = util::Distribution::normal();
  uint64_t seed = 0;

  bool operator==(const Fill&) const = default;
};

using Kernels = std::vector<const tw_kernel*>;
using Scalar = std::complex<double>;

constexpr bool transposes(tw_op op) { return op == TW_OP_T || op == TW_OP_C; }
constexpr bool conjugates(tw_op op) { return op == TW_OP_C || op == TW_OP_CONJUGATE; }

constexpr tw_op op_that(bool transposed, bool conjugated) {
  if (conjugated) return transposed ? TW_OP_C : TW_OP_CONJUGATE;
  return transposed ? TW_OP_T : TW_OP_N;
}

// Whether the library multiplies inputs of this type in this way.
bool suits(tw_arithmetic arithmetic, tw_type input);

// Whether every line starts on a multiple of 16 bytes, as the fastest loads and stores need.
bool has_aligned_lines(const util::Layout& matrix);

struct Problem {
  std::string label;
  int64_t m = 0;
  int64_t n = 0;
  int64_t k = 0;
  tw_type a_type = TW_TYPE_DEFAULT;
  tw_type b_type = TW_TYPE_DEFAULT;
  tw_type d_type = TW_TYPE_DEFAULT;
  tw_op op_a = TW_OP_N;  // Only complex operands are conjugated.
  tw_op op_b = TW_OP_N;
  Scalar alpha = 1;
  Scalar beta = 0;
  tw_order order = TW_COLUMN_MAJOR;
  int64_t batches = 1;
  int64_t lda = 0;  // 0: packed.
  int64_t ldb = 0;
  int64_t ldd = 0;  // C's too.
  tw_type accumulator =
      TW_TYPE_DEFAULT;  // Set only if it is not the usual one: see set_accumulator().
  tw_arithmetic arithmetic = TW_ARITHMETIC_DEFAULT;
  tw_batching batching = TW_BATCH_STRIDED;
  tw_constant constant = TW_CONSTANT_NONE;
  tw_determinism determinism = TW_REPEATABLE;
  int64_t sm_limit = 0;
  Fill fill = {};
  bool without_c = false;  // Whether C was called void.
  EpilogueArguments epilogue_args = {};

  bool operator==(const Problem&) const = default;

  void set_accumulator(tw_type type);
  [[nodiscard]] tw_type accumulator_type() const;
  [[nodiscard]] bool reads_c() const { return beta != 0.0; }

  // Gives block scales their partner and their arithmetic, and forgets types that are the usual
  // ones. Throws std::invalid_argument if the epilogue arguments contradict the problem.
  void normalize();

  // Gates, groups and block scales take a product for a linear layer.
  [[nodiscard]] tw_operand weights() const;
  [[nodiscard]] std::string weights_scale() const;  // The name of its role.
  [[nodiscard]] int64_t features() const { return order == TW_ROW_MAJOR ? n : m; }
  [[nodiscard]] int64_t tokens() const { return order == TW_ROW_MAJOR ? m : n; }
  [[nodiscard]] bool is_grouped() const { return epilogue_args.groups.count > 0; }
  [[nodiscard]] int products() const { return epilogue_args.gate ? 2 : 1; }  // In an element of D.
  [[nodiscard]] tw_type usual_type(tw_effect effect) const;  // Of a scale or a bias.
  [[nodiscard]] const tw_epilogue* formula() const;          // Null unless the library has it.

  // As many multiplications with no epilogue: a gate's weights lie below the others, and all groups
  // share one matrix.
  [[nodiscard]] Problem plain() const;

  [[nodiscard]] std::array<util::Layout, 3> layouts() const;  // Of op(A), op(B) and D.
  [[nodiscard]] bool aligned() const;
  [[nodiscard]] int64_t aligned_step() const;  // Sides that are multiples of this are aligned.

  // Counts are doubles, so that no problem is too large to be described.
  [[nodiscard]] double flops() const;      // Real operations, of any type.
  [[nodiscard]] double bytes() const;      // Those that are read or written.
  [[nodiscard]] double footprint() const;  // With the padding of lines.

  [[nodiscard]] std::string type_name() const;  // "bf16", or "bf16>f32" if the output differs.
  [[nodiscard]] std::string precision() const;  // With the arithmetic and the epilogue.
  [[nodiscard]] std::string layout() const;     // "tn", or with conjugation "cr".
  [[nodiscard]] std::string details() const;    // "beta=1 batches=8": what is not the default.
  [[nodiscard]] std::string in_words() const;   // All of it, on a line.

  // A, B and D as the flags spell them, such as "bf16:row".
  [[nodiscard]] std::array<std::string, 3> operand_names() const;
};

// Normalizes the problem. If that fails, returns the problem in words with its contradiction.
std::string try_normalize(Problem& problem);

}  // namespace tilewright::profiler
