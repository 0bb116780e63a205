#include "sanitized/hostile.hpp"

#include <bit>
#include <cmath>

namespace tilewright::test {
namespace {

// Limits, and the sizes whose products overflow, lie beside powers of two.
int64_t huge(int bits, Dice& dice) {
  const int64_t power = dice.one_in(2) ? dice.up_to(bits - 2) : dice.one_of({15, 16, 20, 30});
  return (int64_t{1} << power) + dice.one_of({-16, -1, 0, 0, 0, 1, 16});
}

int64_t extreme(int bits, Dice& dice) {
  const int64_t most = INT64_MAX >> (64 - bits);
  return dice.one_in(2) ? huge(bits, dice)
                        : dice.one_of<int64_t>({-most - 1, -1, 0, dice.up_to(16), most - 15, most});
}

// One of the fields gets the bits of the value.
template <class Value, class... Fields>
void set_one(Value value, Dice& dice, Fields&... fields) {
  int64_t left = dice.up_to(sizeof...(fields));
  ((fields = --left == 0 ? std::bit_cast<Fields>(value) : fields), ...);
}

// Leaves room for the largest matrices, and keeps their alignment.
void move_apart(auto*&... matrices) {
  uintptr_t place = 0;
  ((matrices = reinterpret_cast<void*>(reinterpret_cast<uintptr_t>(matrices) + (++place << 58))),
   ...);
}

// Packed strides follow the sizes, so many such calls pass validation.
void make_huge(Gemm& args, Dice& dice) {
  move_apart(args.a.data, args.b.data, args.c.data, args.d.data);
  for (int64_t* side : {&args.m, &args.n, &args.k}) {
    if (dice.one_in(2)) *side = std::max<int64_t>(huge(side == &args.k ? 34 : 46, dice), 1);
  }
  args.a.ld = args.b.ld = args.c.ld = args.d.ld = 0;
  if (args.batching != TW_BATCH_NONE && dice.one_in(2)) args.batch_count = huge(42, dice);
  if (args.batching != TW_BATCH_STRIDED) return;
  args.a.batch_stride = args.b.batch_stride = 0;
  __builtin_mul_overflow(args.m, args.n, &args.d.batch_stride);
  args.c.batch_stride = args.d.batch_stride;
}

// `d` is where D lay in the valid call.
void spoil_a_field(Gemm& args, Plan& plan, uintptr_t d, Dice& dice) {
  tw_const_matrix& matrix = *dice.one_of({&args.a, &args.b, &args.c});
  tw_values& values = *dice.one_of({&args.a_scale, &args.b_scale, &args.bias, &args.d_scale});
  tw_scalar& scalar = *dice.one_of({&args.alpha, &args.beta});
  switch (dice.up_to(8)) {
    case 1:
      return set_one(extreme(64, dice), dice, args.m, args.n, args.k, args.batch_count,
                     args.sm_limit, args.workspace_bytes);
    case 2:
    case 3:
      return set_one(extreme(64, dice), dice, matrix.ld, matrix.batch_stride, args.d.ld,
                     args.d.batch_stride, values.ld, values.batch_stride, values.k_stride);
    case 4:
      return set_one<int32_t>(extreme(32, dice), dice, args.groups.count, plan.split, plan.raster,
                              plan.split_count, plan.band_width, plan.tile_width, plan.cluster.m,
                              plan.cluster.n, plan.cluster.k);
    case 5:
      return set_one<int32_t>(dice.one_in(3) ? extreme(32, dice) : dice.of_bits(4) - 1, dice,
                              args.order, args.op_a, args.op_b, args.accumulator, matrix.type,
                              args.d.type, scalar.source, args.batching, args.scratch,
                              args.constant, args.determinism, args.arithmetic, args.activation,
                              values.type, values.span, args.gate.weights, args.groups.weights);
    case 6:
      return set_one(dice.one_of<uintptr_t>({0, d, d + dice.of_bits(12), 1ULL << 62}), dice,
                     matrix.data, args.d.data, scalar.device, values.data, args.workspace,
                     args.amax, args.gate.data, args.gate.scale, args.gate.bias, args.groups.ends);
    case 7:
      return set_one(dice.one_of<double>({NAN, INFINITY, -1e300, 0x1p31, 1e-300, -0.0}), dice,
                     scalar.real, scalar.imag);
    default:
      return set_one(size_t{0}, dice, args.size, plan.size, plan.kernel, args.epilogue, args.inputs,
                     args.input_count);
  }
}

}  // namespace

void make_hostile(Gemm& args, Plan& plan, Dice& dice) {
  const auto d = reinterpret_cast<uintptr_t>(args.d.data);
  const bool is_huge = dice.one_in(2);
  if (is_huge) make_huge(args, dice);
  for (int64_t left = dice.up_to(3) - is_huge; left > 0; --left) spoil_a_field(args, plan, d, dice);
}

}  // namespace tilewright::test
