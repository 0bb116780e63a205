#include "kind.hpp"

#include <utility>

#include "array.hpp"

namespace tilewright::python {
namespace {

std::string_view epilogue_of(const tw_gemm_args& args) {
  if (args.epilogue) return args.epilogue;
  if (args.gate.weights != TW_OPERAND_NONE) return "gated";
  const bool has_scales =
      args.arithmetic != TW_ARITHMETIC_BLOCKSCALE && (args.a_scale.span || args.b_scale.span);
  const bool has_steps = args.bias.span || args.activation || args.d_scale.span || args.amax;
  return has_scales || has_steps ? "fused" : "";
}

}  // namespace

tw_type arithmetic_type(tw_type type) {
  return type == TW_F64 || type == TW_CF32 || type == TW_CF64 || type == TW_S32 ? type : TW_F32;
}

Kind::Kind(const tw_gemm_args& args)
    : first_(args.a.type, args.op_a),
      second_(args.b.type, args.op_b),
      result_(args.d.type),
      arithmetic_(args.arithmetic),
      is_grouped_(args.groups.weights != TW_OPERAND_NONE),
      epilogue_(epilogue_of(args)) {
  if (args.order == TW_ROW_MAJOR) std::swap(first_, second_);
}

std::string Kind::text() const {
  std::string text = name_of(first_.type);
  if (second_.type != first_.type) text.append("x").append(name_of(second_.type));
  const auto add = [&](std::string_view part) { text.append("_").append(part); };
  const bool has_integers = first_.type == TW_S8 || first_.type == TW_U8;
  add(name_of(has_integers ? TW_S32 : arithmetic_type(first_.type)));
  add(name_of(result_));
  add(std::string{first_.layout, second_.layout});
  if (arithmetic_ != TW_ARITHMETIC_DEFAULT) add(kArithmetics[arithmetic_]);
  if (is_grouped_) add("grouped");
  if (!epilogue_.empty()) add("epi_" + epilogue_);
  return text;
}

}  // namespace tilewright::python
