#include "util/harness/tensors.hpp"

#include <string_view>

#include "util/harness/roles.hpp"

namespace tilewright::harness {
namespace {

int64_t blocks_in(int64_t length) { return length / 128 + (length % 128 != 0 ? 1 : 0); }

Use use_of(const tw_role& role) {
  if (role.effect == TW_ADDS) return Use::kBias;
  const std::string_view name = role.name;
  return name == "a_scale" || name == "b_scale" ? Use::kOperandScale : Use::kResultScale;
}

}  // namespace

util::Layout layout_of(const tw_values& values, const tw_gemm_args& args) {
  util::Layout layout = {values.type, 1, 1};
  if (values.span == TW_PER_ROW) layout.rows = args.m;
  if (values.span == TW_PER_COLUMN) layout.rows = args.n;
  if (values.span == TW_PER_ELEMENT) layout = {values.type, args.m, args.n, args.order, values.ld};
  if (values.span == TW_PER_1X128 || values.span == TW_PER_128X128) {
    const bool by_rows = args.order == TW_ROW_MAJOR;
    const int64_t tokens = by_rows ? args.m : args.n;
    layout.rows = values.span == TW_PER_1X128 ? tokens : blocks_in(by_rows ? args.n : args.m);
    layout.columns = blocks_in(args.k);
    layout.order = values.k_stride != 0 ? TW_COLUMN_MAJOR : TW_ROW_MAJOR;
    layout.ld = values.k_stride != 0 ? values.k_stride : values.ld;
  }
  if (values.batch_stride != 0) {
    layout.batches = args.groups.weights != TW_OPERAND_NONE ? args.groups.count : args.batch_count;
    layout.batch_stride = values.batch_stride;
  }
  return layout;
}

std::vector<Tensor> tensors_of(tw_gemm_args args) {
  const auto [a, b, c, d] = util::operands_of(args);
  std::vector<Tensor> tensors = {{a, "A", Use::kFactor, offsetof(tw_gemm_args, a)},
                                 {b, "B", Use::kFactor, offsetof(tw_gemm_args, b)},
                                 {c, "C", Use::kSource, offsetof(tw_gemm_args, c)},
                                 {d, "D", Use::kResult, offsetof(tw_gemm_args, d)}};
  const auto add = [&](const tw_values& values, const char* name, Use use, size_t field) {
    if (values.span == TW_SPAN_DEFAULT) return;
    tensors.push_back({{nullptr, layout_of(values, args)}, name, use, field});
  };
  if (args.gate.weights != TW_OPERAND_NONE) {
    const bool of_a = args.gate.weights == TW_OPERAND_A;
    tensors.push_back({of_a ? a : b, "gate", Use::kFactor, offsetof(tw_gemm_args, gate.data)});
    add(of_a ? args.a_scale : args.b_scale, "gate.scale", Use::kOperandScale,
        offsetof(tw_gemm_args, gate.scale));
    add(args.bias, "gate.bias", Use::kBias, offsetof(tw_gemm_args, gate.bias));
  }
  for (size_t i = 0; const tw_role* role = tw_role_at(i); ++i) {
    if (role->effect != TW_RECEIVES) {
      add(field_of<tw_values>(args, *role), role->name, use_of(*role), role->offset);
    } else if (field_of<float*>(args, *role) != nullptr) {
      add({nullptr, TW_F32, TW_PER_TENSOR, 0, 0, 0}, role->name, Use::kReceived, role->offset);
    }
  }
  for (size_t i = 0; i < args.input_count; ++i) {
    add(args.inputs[i].values, args.inputs[i].name, Use::kFormulaInput, i);
  }
  return tensors;
}

void use_pointer_arrays(tw_gemm_args& args) {
  if (args.batching == TW_BATCH_NONE) args.batch_count = 1;
  args.batching = TW_BATCH_POINTERS;
  args.a.batch_stride = args.b.batch_stride = args.c.batch_stride = args.d.batch_stride = 0;
}

}  // namespace tilewright::harness
