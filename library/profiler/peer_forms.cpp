#include "peer_forms.hpp"

#include <utility>

#include "extras.hpp"
#include "tilewright/util/types.hpp"

namespace tilewright::profiler {
namespace {

bool is_given(const tw_values& values) { return values.span != TW_SPAN_DEFAULT; }

// It takes no strides for block scales, but assumes these. Each line must start on 16 bytes.
bool has_peers_block_layout(const tw_gemm_args& args) {
  const int64_t padded_steps = (args.k + 511) / 512 * 4;
  return args.a_scale.ld == padded_steps && args.a_scale.k_stride <= 1 && args.b_scale.ld == 1 &&
         args.b_scale.k_stride == args.n && args.n % 4 == 0;
}

const char* missing_scales(const tw_gemm_args& args) {
  if ((is_given(args.d_scale) || args.amax != nullptr) && !util::is_fp8(args.d.type)) {
    return "d_scale or amax but for fp8 results";
  }
  for (const tw_values& scale : {args.a_scale, args.b_scale, args.d_scale}) {
    if (!is_given(scale)) continue;
    if (!util::is_fp8(args.a.type)) return "scales but for fp8 inputs";
    if (scale.type != TW_F32) return "scales but in f32";
    if (scale.batch_stride != 0) return "scales for each batch";
  }
  if ((args.a_scale.span == TW_PER_ROW) != (args.b_scale.span == TW_PER_COLUMN)) {
    return "vector of scales on one side alone";
  }
  if (args.a_scale.span == TW_PER_128X128 && !has_peers_block_layout(args)) {
    return "block scales in this layout";
  }
  return nullptr;
}

}  // namespace

tw_gemm_args column_major(tw_gemm_args args) {
  if (args.order != TW_ROW_MAJOR) return args;
  args.order = TW_COLUMN_MAJOR;
  std::swap(args.m, args.n);
  std::swap(args.op_a, args.op_b);
  std::swap(args.a, args.b);
  std::swap(args.a_scale, args.b_scale);
  for (tw_span* span : {&args.a_scale.span, &args.b_scale.span, &args.bias.span}) {
    *span = transposed(*span);
  }
  return args;
}

const char* missing_form(const tw_gemm_args& args) {
  if (args.gate.weights != TW_OPERAND_NONE) return "gate";
  if (args.groups.weights != TW_OPERAND_NONE) return "groups";
  if (args.epilogue != nullptr) return "formulas";
  if (args.activation != TW_ACTIVATION_NONE && args.activation != TW_RELU &&
      args.activation != TW_GELU_TANH) {
    return "activation but relu and gelu_tanh";
  }
  const tw_gemm_args own = column_major(args);
  if (is_given(own.bias) && own.bias.span != TW_PER_ROW) return "bias but along the lines of D";
  if (is_given(own.bias) && own.batching == TW_BATCH_POINTERS) return "bias behind pointers";
  if (util::is_fp8(own.d.type) && own.c.data != nullptr) return "C in fp8";
  return missing_scales(own);
}

}  // namespace tilewright::profiler
