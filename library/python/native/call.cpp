#include "call.hpp"

namespace tilewright::python {
namespace {

int64_t batch_stride(const Operand& operand) {
  return operand.batch_steps.empty() ? 0 : operand.batch_steps.back();
}

// Where a side is 1 both orders may do. Those of a linear layer have the most kernels.
tw_order order_of(const Operand& factor) {
  const tw_order along_k = factor.axes == Axes::kMK ? TW_ROW_MAJOR : TW_COLUMN_MAJOR;
  const tw_order across_k = factor.axes == Axes::kMK ? TW_COLUMN_MAJOR : TW_ROW_MAJOR;
  return factor.lines.lie_in(along_k) ? along_k : across_k;
}

tw_op op_of(const Operand& factor, tw_order order) {
  const bool transposed = order_of(factor) != order;
  if (factor.array.conjugated) return transposed ? TW_OP_C : TW_OP_CONJUGATE;
  return transposed ? TW_OP_T : TW_OP_N;
}

tw_const_matrix matrix(const Operand& operand, tw_order order) {
  return {operand.data, operand.array.type, operand.lines.ld(order), batch_stride(operand)};
}

// The C API has only a pointer for each of the gate's operands.
const void* beside(const Operands& operands, const char* name, const char* other) {
  const Operand* own = operands.find(name);
  if (!own) return nullptr;
  const Operand* twin = operands.find(other);
  require(twin != nullptr, name, " is given, but ", other, " is not");
  require(own->array.type == twin->array.type && own->array.conjugated == twin->array.conjugated &&
              own->lines == twin->lines && batch_stride(*own) == batch_stride(*twin),
          name, " must have the type, shape and strides of ", other);
  return own->data;
}

}  // namespace

void describe(const Operands& operands, tw_gemm_args& args) {
  const Operand& a = *operands.find("a");
  const Operand& b = *operands.find("b");
  const Operand& d = *operands.find("out");
  const tw_order order = operands.order;
  args.m = operands.m;
  args.n = operands.n;
  args.k = operands.k;
  args.order = order;
  args.op_a = op_of(a, order);
  args.op_b = op_of(b, order);
  args.a = matrix(a, order_of(a));
  args.b = matrix(b, order_of(b));
  if (const Operand* c = operands.find("c")) args.c = matrix(*c, order);
  args.d = {d.data, d.array.type, d.lines.ld(order), batch_stride(d)};
  if (args.groups.weights == TW_OPERAND_NONE && !operands.batches.empty()) {
    args.batching = TW_BATCH_STRIDED;
    args.batch_count = operands.batches.back();
  }
  for (const tw_role& role : kRoles) {
    if (role.effect != TW_RECEIVES)
      field_of<tw_values>(args, role) = values_of(operands, role.name);
  }
  args.gate = {operands.find("gate") ? TW_OPERAND_B : TW_OPERAND_NONE,
               beside(operands, "gate", "b"), beside(operands, "gate_scale", "b_scale"),
               beside(operands, "gate_bias", "bias")};
}

tw_values values_of(const Operands& operands, std::string_view name) {
  const Operand* operand = operands.find(name);
  if (!operand) return {};
  const Lines& lines = operand->lines;
  tw_values values{operand->data, operand->array.type, {}, batch_stride(*operand), 0, 0};
  if (operand->form.lie == Form::Lie::kVector) {
    values.span = lines.span_among(operand->form);
  } else if (operand->form.lie == Form::Lie::kLikeResult) {
    values.span = TW_PER_ELEMENT;
    values.ld = lines.ld(operands.order);
  } else {
    const bool of_a = operand->axes == Axes::kMK;
    values.span = of_a ? TW_PER_1X128 : TW_PER_128X128;
    values.ld = (of_a ? lines.rows : lines.columns).step;
    values.k_stride = (of_a ? lines.columns : lines.rows).step;
  }
  return values;
}

}  // namespace tilewright::python
