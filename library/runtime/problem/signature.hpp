// The signature of a call: all that decides which kernels can serve it, and nothing that decides
// only their speed. It is inline, because the Python module needs one before it has a library.
//
// It validates nothing. So tw_signature() calls validate() first, for the errors, and then returns
// CallSignature(args).text(). A message that names only some parts can take types() and variants().
#pragma once

#include <string>
#include <utility>

#include "runtime/problem/precision.hpp"
#include "runtime/problem/roles.hpp"
#include "runtime/problem/types.hpp"

namespace tilewright {

// In column-major terms: a row-major call runs with A and B exchanged.
struct CallSignature {
  explicit CallSignature(const tw_gemm_args& args)
      : precision(precision_with_defaults(args)),
        op_a(without_conjugation(args.op_a)),
        op_b(without_conjugation(args.op_b)),
        arithmetic(has_blocks(args.a_scale) ? TW_ARITHMETIC_BLOCKSCALE : args.arithmetic),
        grouped(args.groups.weights != TW_OPERAND_NONE),
        epilogue(epilogue_of(args)) {
    if (args.order == TW_ROW_MAJOR) {
      std::swap(precision.a, precision.b);
      std::swap(op_a, op_b);
    }
  }

  // Such as "s8xu8_s32_bf16".
  [[nodiscard]] std::string types() const {
    std::string text = facts_of(precision.a).name;
    if (precision.b != precision.a) text.append("x").append(facts_of(precision.b).name);
    for (const tw_type type : {precision.accumulator, precision.output}) {
      text.append("_").append(facts_of(type).name);
    }
    return text;
  }

  // Such as "_fastacc_grouped_epi_fused"; empty for a plain product.
  [[nodiscard]] std::string variants() const {
    std::string text;
    if (arithmetic != TW_ARITHMETIC_DEFAULT) text.append("_").append(facts_of(arithmetic).name);
    if (grouped) text.append("_grouped");
    if (!epilogue.empty()) text.append("_epi_").append(epilogue);
    return text;
  }

  // As a filter spells it, such as "bf16_f32_bf16_tn_epi_fused".
  [[nodiscard]] std::string text() const {
    const auto letter = [](tw_op op) { return op == TW_OP_T ? 't' : 'n'; };
    return types() + '_' + letter(op_a) + letter(op_b) + variants();
  }

  bool operator==(const CallSignature&) const = default;

  Precision precision;
  tw_op op_a;  // TW_OP_N or TW_OP_T.
  tw_op op_b;
  tw_arithmetic arithmetic;
  bool grouped;
  std::string epilogue;  // Its name; empty if there is none.

 private:
  static tw_op without_conjugation(tw_op op) {
    return op == TW_OP_T || op == TW_OP_C ? TW_OP_T : TW_OP_N;
  }

  static bool has_blocks(const tw_values& values) {
    return values.span == TW_PER_1X128 || values.span == TW_PER_128X128;
  }

  // Block scales are applied in the mainloop, and every other optional tensor in the epilogue.
  static bool needs_epilogue(const tw_values& values) {
    return (values.data || values.span != TW_SPAN_DEFAULT) && !has_blocks(values);
  }

  static const char* epilogue_of(const tw_gemm_args& args) {
    if (args.epilogue) return args.epilogue;
    if (args.gate.weights != TW_OPERAND_NONE) return "gated";
    for (const Role& role : kRoles) {
      if (needs_epilogue(role.values_in(args))) return "fused";
    }
    return args.activation != TW_ACTIVATION_NONE ? "fused" : "";
  }
};

}  // namespace tilewright
