#include "testbed/case.hpp"

#include <algorithm>
#include <utility>

#include "testbed/data.hpp"
#include "testbed/variants.hpp"

namespace tilewright::test {
namespace {

constexpr int64_t kAlignmentBytes = 16;

int64_t leading_dimension(const util::Layout& layout, const Storage& storage) {
  const int64_t length = layout.line_stride() / util::elements_per_byte(layout.type);
  const int64_t unit = kAlignmentBytes / layout.bytes_of(1);
  if (storage.ld != 0) return storage.ld;
  if (storage.pitch == Pitch::kPacked) return length;
  return storage.padding +
         (storage.pitch == Pitch::kOdd ? (length + 1) | 1 : (length / unit + 1) * unit);
}

template <class Matrix>
void set_strides(Matrix& matrix, const util::MatrixView& view, const Storage& storage) {
  const util::Layout layout = laid_out(view.layout, storage);
  matrix.ld = layout.ld;
  matrix.batch_stride = view.indirect ? 0 : layout.batch_stride;
  if (matrix.ld == view.layout.line_stride() && matrix.ld != layout.line_length()) {
    matrix.ld = 0;  // Rounding a line up to whole bytes is left to the library.
  }
}

// Leaves room for the gate's lines among those of the other weights.
void make_room(Gate gate, tw_const_matrix& weights, const util::Layout& layout) {
  if (gate < Gate::kBefore) return;
  weights.batch_stride *= 2;
  if (gate == Gate::kInterleaved) weights.ld = 2 * layout.line_stride();
}

void fit_steps(const tw_kernel& kernel, Steps& steps) {
  if (!has_steps(kernel)) {
    steps = has_block_scales(kernel) ? Steps{steps.weight_scale, steps.token_scale} : Steps();
  }
  if (!has_block_scales(kernel)) return;
  for (Values* scale : {&steps.weight_scale, &steps.token_scale}) {
    scale->span = Span::kBlocks;
    scale->type = TW_F32;
  }
}

void fit_inputs(const tw_kernel& kernel, Case& product) {
  Inputs inputs = product.inputs.value_or(Inputs());
  const tw_type output = kernel.d_type;
  if (product.pointers || (output != TW_F32 && output != TW_F16 && output != TW_BF16)) {
    inputs.matrices_are_d = false;
  }
  product.in_place = product.in_place || inputs.matrices_are_d;
  product.inputs = inputs;
}

void fit_groups(Case& product) {
  const bool by_rows = product.order == TW_ROW_MAJOR;
  product.batches = 1;
  product.pointers = false;
  (by_rows ? product.b : product.a).shared = false;
  (by_rows ? product.a : product.b).turned = false;
  if (product.raster != TW_RASTER_AUTO) {  // Bands run across the tokens.
    product.raster = by_rows ? TW_RASTER_ALONG_N : TW_RASTER_ALONG_M;
  }
  const auto tokens = static_cast<int32_t>(product.tokens());
  if (product.ends.empty()) product.ends = {tokens / 3, tokens / 3, tokens};
}

tw_op op_of(tw_op of_kernel, const Storage& storage) {
  const bool transposed = (of_kernel == TW_OP_T) != storage.turned;
  if (storage.conjugated) return transposed ? TW_OP_C : TW_OP_CONJUGATE;
  return transposed ? TW_OP_T : TW_OP_N;
}

}  // namespace

bool Steps::any() const {
  return std::max({weight_scale.span, token_scale.span, bias.span, d_scale.span}) != Span::kNone ||
         activation != TW_ACTIVATION_NONE || amax;
}

int64_t Case::written_tokens() const {
  return ends.empty() ? tokens() : std::clamp<int64_t>(std::ranges::max(ends), 0, tokens());
}

Case Case::flipped() const {
  Case changed = *this;
  std::swap(changed.m, changed.n);
  std::swap(changed.a, changed.b);
  changed.order = order == TW_ROW_MAJOR ? TW_COLUMN_MAJOR : TW_ROW_MAJOR;
  return changed;
}

Case Case::stored(const Storage& storage) const {
  Case changed = *this;
  changed.a = changed.b = changed.c = changed.d = storage;
  for (const auto operand : {&Case::a, &Case::b}) {
    (changed.*operand).turned = (this->*operand).turned;
    (changed.*operand).conjugated = (this->*operand).conjugated;
  }
  return changed;
}

Case Case::with_c() const {
  Case changed = *this;
  changed.alpha = 2;
  changed.beta = -1;
  changed.alpha_imag = 1;
  changed.beta_imag = 2;
  return changed;
}

Case Case::split_in(int32_t count, tw_split mode) const {
  Case changed = *this;
  changed.split = mode;
  changed.split_count = count;
  return changed;
}

Case in_parts(int32_t parts, tw_split mode, const tw_kernel& kernel, const Case& product) {
  if (mode != TW_SPLIT_STREAM) return product.split_in(mode == TW_SPLIT_NONE ? 1 : parts, mode);
  const int64_t rows = product.features() * rows_per_feature(kernel);
  const int64_t down = (rows - 1) / kernel.tile.m / kernel.cluster.m;
  const int64_t across = (product.tokens() - 1) / kernel.tile.n / kernel.cluster.n;
  const int64_t tiles = (down + 1) * (across + 1) * product.batches;
  return product.split_in(static_cast<int32_t>(parts * tiles), mode);
}

Case fitted(const tw_kernel& kernel, Case product) {
  fit_steps(kernel, product.steps);
  if (is_gated(kernel)) {
    product.gate = product.gate.value_or(Gate::kApart);
    product.beta = product.beta_imag = 0;
    product.beta_on_device = product.in_place = false;
  } else {
    product.gate.reset();
  }
  is_grouped(kernel) ? fit_groups(product) : product.ends.clear();
  has_formula(kernel) ? fit_inputs(kernel, product) : product.inputs.reset();
  return product;
}

util::Layout laid_out(util::Layout shape, const Storage& storage) {
  shape.ld = in_elements(shape.type, leading_dimension(shape, storage));
  // A spare line between batches catches a tile that runs on into the next one.
  const int64_t lines = shape.line_count() + (storage.pitch == Pitch::kPacked ? 0 : 1);
  const bool strided = shape.batches != 1 && !storage.shared;
  shape.batch_stride = strided ? lines * shape.ld + in_elements(shape.type, storage.gap) : 0;
  return shape;
}

Gemm arguments_of(const tw_kernel& kernel, const Case& product) {
  Gemm args;
  args.m = product.m;
  args.n = product.n;
  args.k = product.k;
  args.order = product.order;
  args.op_a = kernel.op_a;
  args.op_b = kernel.op_b;
  args.a.type = kernel.a_type;
  args.b.type = kernel.b_type;
  if (product.order == TW_ROW_MAJOR) {  // The kernel then computes the transposed product.
    std::swap(args.op_a, args.op_b);
    std::swap(args.a.type, args.b.type);
  }
  args.op_a = op_of(args.op_a, product.a);
  args.op_b = op_of(args.op_b, product.b);
  args.c.type = args.d.type = kernel.d_type;
  args.accumulator = kernel.accumulator;
  args.arithmetic = kernel.arithmetic;
  set_scalars(args, product);
  if (product.batches != 1 || product.pointers) {
    args.batching = product.pointers ? TW_BATCH_POINTERS : TW_BATCH_STRIDED;
    args.batch_count = product.batches;
  }
  args.sm_limit = product.sm_limit;
  args.constant = product.constant;
  args.determinism = product.determinism;
  const tw_operand weights = product.order == TW_ROW_MAJOR ? TW_OPERAND_B : TW_OPERAND_A;
  if (product.gate) args.gate.weights = weights;
  if (!product.ends.empty()) {
    args.groups = {weights, static_cast<int32_t>(product.ends.size()), nullptr};
  }

  const util::Operands operands = util::operands_of(args);
  set_strides(args.a, operands.a, product.a);
  set_strides(args.b, operands.b, product.b);
  set_strides(args.c, operands.c, product.c);
  set_strides(args.d, operands.d, product.d);
  if (product.gate) {
    const util::Operands strided = util::operands_of(args);
    const bool of_a = weights == TW_OPERAND_A;
    make_room(*product.gate, of_a ? args.a : args.b, (of_a ? strided.a : strided.b).layout);
  }
  return args;
}

Plan plan_of(const tw_kernel* kernel, const Case& product) {
  Plan plan(product.automatic ? nullptr : kernel);
  const bool whole =
      !product.automatic && !product.split_is_chosen && product.split == TW_SPLIT_AUTO;
  plan.algorithm = product.algorithm;
  plan.split = whole ? TW_SPLIT_NONE : product.split;
  plan.split_count = product.split_count;
  plan.raster = product.raster;
  plan.band_width = product.band_width;
  if (plan.kernel != nullptr) {
    plan.tile_width = product.tile_width.value_or(whole_width(*kernel));
    plan.cluster = product.cluster.value_or(kernel->cluster);
  }
  return plan;
}

Gemm with_any_workspace(Gemm args) {
  args.scratch = TW_SCRATCH_CALLER;
  args.workspace = nullptr;
  args.workspace_bytes = SIZE_MAX;
  return args;
}

}  // namespace tilewright::test
