#include "testbed/case.hpp"

#include <sstream>
#include <utility>

#include "testbed/data.hpp"

namespace tilewright::test {
namespace {

constexpr int64_t kAlignmentBytes = 16;

int64_t leading_dimension(const util::Layout& layout, const Storage& storage) {
  const int64_t length = layout.line_stride() / util::elements_per_byte(layout.type);
  const int64_t unit = kAlignmentBytes / layout.bytes_of(1);
  if (storage.ld != 0) return storage.ld;
  if (storage.pitch == Pitch::kPacked) return length;
  return storage.pitch == Pitch::kOdd ? (length + 1) | 1 : (length / unit + 1) * unit;
}

template <class Matrix>
void set_strides(Matrix& matrix, const util::MatrixView& view, const Storage& storage) {
  const util::Layout& layout = view.layout;
  matrix.ld = in_elements(layout.type, leading_dimension(layout, storage));
  // A spare line between batches catches a tile that runs on into the next one.
  const int64_t lines = layout.line_count() + (storage.pitch == Pitch::kPacked ? 0 : 1);
  const bool strided = layout.batches != 1 && !storage.shared && !view.indirect;
  matrix.batch_stride = strided ? lines * matrix.ld + in_elements(layout.type, storage.gap) : 0;
  if (matrix.ld == layout.line_stride() && matrix.ld != layout.line_length()) {
    matrix.ld = 0;  // Rounding a line up to whole bytes is left to the library.
  }
}

tw_op op_of(tw_op of_kernel, const Storage& storage) {
  const bool transposed = (of_kernel == TW_OP_T) != storage.turned;
  if (storage.conjugated) return transposed ? TW_OP_C : TW_OP_CONJUGATE;
  return transposed ? TW_OP_T : TW_OP_N;
}

std::ostream& operator<<(std::ostream& out, const tw_scalar& scalar) {
  out << scalar.real;
  return scalar.imag == 0 ? out : out << (scalar.imag > 0 ? "+" : "") << scalar.imag << "i";
}

const char* name_of(Data data) {
  return std::array{"integers", "wide integers", "reals", "ones"}.at(static_cast<size_t>(data));
}

}  // namespace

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
  const bool flipped = product.order == TW_ROW_MAJOR;
  const int64_t down = ((flipped ? product.n : product.m) - 1) / kernel.tile.m / kernel.cluster.m;
  const int64_t across = ((flipped ? product.m : product.n) - 1) / kernel.tile.n / kernel.cluster.n;
  const int64_t tiles = (down + 1) * (across + 1) * product.batches;
  return product.split_in(static_cast<int32_t>(parts * tiles), mode);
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

  const util::Operands operands = util::operands_of(args);
  set_strides(args.a, operands.a, product.a);
  set_strides(args.b, operands.b, product.b);
  set_strides(args.c, operands.c, product.c);
  set_strides(args.d, operands.d, product.d);
  return args;
}

Plan plan_of(const tw_kernel* kernel, const Case& product) {
  Plan plan(product.automatic ? nullptr : kernel);
  const bool whole = !product.automatic && product.split == TW_SPLIT_AUTO;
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

std::string describe(const Case& product, const tw_gemm_args& args) {
  std::ostringstream out;
  const auto strides = [&](const char* name, const auto& matrix, const Storage& storage) {
    out << "; " << name << " ld " << matrix.ld;
    if (product.batches != 1 && !product.pointers) out << " stride " << matrix.batch_stride;
    if (storage.gap != 0 && product.pointers) out << " gap " << storage.gap;
    if (storage.turned) out << " turned";
    if (storage.conjugated) out << " conjugated";
    if (storage.offset != 0) out << " offset " << storage.offset;
  };
  out << product.m << "x" << product.n << "x" << product.k;
  if (product.batches != 1) out << " in " << product.batches << " batches";
  if (product.pointers) out << ", by pointers";
  if (product.order == TW_ROW_MAJOR) out << ", row-major";
  out << ", alpha " << args.alpha << ", beta " << args.beta;
  strides("A", args.a, product.a);
  strides("B", args.b, product.b);
  if (product.in_place) {
    out << "; C is D";
  } else {
    strides("C", args.c, product.c);
  }
  strides("D", args.d, product.d);
  out << "; " << name_of(product.data) << ", seed " << product.seed;
  if (product.automatic) out << ", automatic";
  if (product.split != TW_SPLIT_AUTO) {
    out << ", split " << tw_split_name(product.split) << " " << product.split_count;
  }
  if (product.raster != TW_RASTER_AUTO) {
    out << ", along " << (product.raster == TW_RASTER_ALONG_M ? "m" : "n");
  }
  if (product.band_width != 0) out << ", band_width " << product.band_width;
  if (product.tile_width) out << ", tile_width " << *product.tile_width;
  if (product.cluster) out << ", cluster " << product.cluster->m << "x" << product.cluster->n;
  if (product.sm_limit != 0) out << ", sm_limit " << product.sm_limit;
  if ((product.constant & TW_CONSTANT_A) != 0) out << ", constant A";
  if ((product.constant & TW_CONSTANT_B) != 0) out << ", constant B";
  if (product.workspace) out << ", own workspace";
  return out.str();
}

}  // namespace tilewright::test
