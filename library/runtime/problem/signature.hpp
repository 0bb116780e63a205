// The signature of a call: all that decides which kernels can serve it, and nothing that decides
// only their speed. It is inline, because the Python module needs one before it has a library.
#pragma once

#include <string>
#include <utility>

#include "runtime/problem/precision.hpp"
#include "runtime/problem/roles.hpp"
#include "runtime/problem/types.hpp"

namespace tilewright {

// In column-major terms.
struct Signature {
  Precision precision;
  tw_op op_a;  // TW_OP_N or TW_OP_T.
  tw_op op_b;
  tw_arithmetic arithmetic;
  bool grouped;
  std::string epilogue;  // Its name; empty if there is none.

  // Such as "s8xu8_s32_bf16_tn".
  [[nodiscard]] std::string types_and_layout() const {
    std::string text = facts_of(precision.a).name;
    if (precision.b != precision.a) text.append("x").append(facts_of(precision.b).name);
    for (const tw_type type : {precision.accumulator, precision.output}) {
      text.append("_").append(facts_of(type).name);
    }
    const auto letter = [](tw_op op) { return op == TW_OP_T ? 't' : 'n'; };
    return text + '_' + letter(op_a) + letter(op_b);
  }

  // Such as "_fastacc_grouped_epi_fused"; empty for a plain product.
  [[nodiscard]] std::string variants() const {
    std::string text;
    if (arithmetic != TW_ARITHMETIC_DEFAULT) text.append("_").append(facts_of(arithmetic).name);
    if (grouped) text.append("_grouped");
    if (!epilogue.empty()) text.append("_epi_").append(epilogue);
    return text;
  }

  // As a filter spells it.
  [[nodiscard]] std::string text() const { return types_and_layout() + variants(); }

  auto operator<=>(const Signature&) const = default;
};

// The first field that only the standard epilogue has; null if the call sets none. Block scales do
// not count, because the mainloop applies them.
inline const char* standard_epilogue_field(const tw_gemm_args& args) {
  if (args.gate.weights != TW_OPERAND_NONE) return "gate";
  for (const Role& role : kRoles) {
    const tw_values given = role.values_in(args);
    if (exists(given) && !(has_blocks(given) && role.allows(given.span))) return role.name;
  }
  return args.activation != TW_ACTIVATION_NONE ? "activation" : nullptr;
}

// No kernel has an epilogue in f64. Such a call is a plain product, and then a pass over D.
inline bool has_f64_epilogue(const tw_gemm_args& args) {
  return precision_with_defaults(args).output == TW_F64 && standard_epilogue_field(args);
}

// It validates nothing. For a valid call it is that of the call's Problem.
inline Signature signature_of(const tw_gemm_args& args) {
  const auto layout = [](tw_op op) { return op == TW_OP_T || op == TW_OP_C ? TW_OP_T : TW_OP_N; };
  Signature signature{precision_with_defaults(args),
                      layout(args.op_a),
                      layout(args.op_b),
                      has_blocks(args.a_scale) ? TW_ARITHMETIC_BLOCKSCALE : args.arithmetic,
                      args.groups.weights != TW_OPERAND_NONE,
                      ""};
  if (args.epilogue) {
    signature.epilogue = args.epilogue;
  } else if (standard_epilogue_field(args) && !has_f64_epilogue(args)) {
    signature.epilogue =
        (args.gate.weights != TW_OPERAND_NONE ? epilogue::kGated : epilogue::kFused).name;
  }
  if (args.order == TW_ROW_MAJOR) {
    std::swap(signature.precision.a, signature.precision.b);
    std::swap(signature.op_a, signature.op_b);
  }
  return signature;
}

}  // namespace tilewright
