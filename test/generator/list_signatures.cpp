// Prints each signature that the library's validation accepts, and the kernels that serve it.
#include <cstdio>
#include <vector>

#include "tilewright/tilewright.hpp"

namespace {

using tilewright::Gemm;

template <class Enum>
std::vector<Enum> values_of(int first, const char* (*name_of)(Enum)) {
  std::vector<Enum> values;
  for (int number = first; name_of(static_cast<Enum>(number)) != nullptr; ++number) {
    values.push_back(static_cast<Enum>(number));
  }
  return values;
}

bool print(const Gemm& args) {
  const char* signature = nullptr;
  if (tw_signature(&args, &signature) != TW_SUCCESS) return false;
  std::printf("%s", signature);
  for (const tw_kernel* kernel : tilewright::kernels()) {
    if (tw_kernel_serves(kernel, &args) == TW_SUCCESS) std::printf(" %s", kernel->name);
  }
  std::printf("\n");
  return true;
}

void print_each_epilogue(const Gemm& plain, tw_operand weights) {
  print(plain);
  Gemm args = plain;
  args.activation = TW_RELU;
  print(args);
  args.gate.weights = weights;
  print(args);
  args = plain;
  args.epilogue = "negated";
  print(args);
}

void print_each_variant(Gemm args) {
  const tw_operand weights = args.order == TW_ROW_MAJOR ? TW_OPERAND_B : TW_OPERAND_A;
  for (const tw_arithmetic arithmetic : values_of(0, tw_arithmetic_name)) {
    const bool has_blocks = arithmetic == TW_ARITHMETIC_BLOCKSCALE;
    args.arithmetic = has_blocks ? TW_ARITHMETIC_DEFAULT : arithmetic;  // The scales imply it.
    args.a_scale = args.b_scale = {};
    if (has_blocks) {
      args.a_scale.span = weights == TW_OPERAND_A ? TW_PER_128X128 : TW_PER_1X128;
      args.b_scale.span = weights == TW_OPERAND_B ? TW_PER_128X128 : TW_PER_1X128;
    }
    for (const tw_groups groups : {tw_groups{}, tw_groups{weights, 1, nullptr}}) {
      args.groups = groups;
      print_each_epilogue(args, weights);
    }
  }
}

void print_each_layout(Gemm args) {
  for (int layout = 0; layout < 8; ++layout) {
    args.op_a = static_cast<tw_op>(layout & 1);
    args.op_b = static_cast<tw_op>(layout >> 1 & 1);
    args.order = static_cast<tw_order>(layout >> 2);
    print_each_variant(args);
  }
}

}  // namespace

int main() {
  Gemm args;
  args.m = args.n = args.k = 128;
  args.op_a = TW_OP_T;
  const std::vector<tw_type> types = values_of(1, tw_type_name);
  for (const tw_type a : types) {
    for (const tw_type b : types) {
      for (const tw_type accumulator : types) {
        for (const tw_type d : types) {
          args.a.type = a;
          args.b.type = b;
          args.accumulator = accumulator;
          args.d.type = d;
          if (print(args)) print_each_layout(args);
        }
      }
    }
  }
}
