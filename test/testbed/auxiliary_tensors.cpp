#include "testbed/auxiliary_tensors.hpp"

#include <array>
#include <cmath>
#include <iomanip>
#include <sstream>

#include "testbed/data.hpp"
#include "testbed/variants.hpp"
#include "tilewright/util/cuda_error.hpp"

namespace tilewright::test {
namespace {

constexpr int64_t kBlock = 128;

// With more, values along the tokens are shared, or they would take far longer than the case.
constexpr int64_t kFewGroups = 4;

int64_t blocks_in(int64_t size) { return (size + kBlock - 1) / kBlock; }

tw_span span_in_call(Span span, bool of_weights, tw_order order) {
  switch (span) {
    case Span::kNone: return TW_SPAN_DEFAULT;
    case Span::kTensor: return TW_PER_TENSOR;
    case Span::kBlocks: return of_weights ? TW_PER_128X128 : TW_PER_1X128;
    default: break;
  }
  return (span == Span::kFeatures) == (order == TW_COLUMN_MAJOR) ? TW_PER_ROW : TW_PER_COLUMN;
}

// A vector is one column. Block scales have a row for each token or block of features.
util::Layout shape_of(const Values& values, tw_span span, const Case& product) {
  const tw_order of_blocks = values.storage.turned ? TW_COLUMN_MAJOR : TW_ROW_MAJOR;
  switch (span) {
    case TW_PER_ROW: return {values.type, product.m, 1};
    case TW_PER_COLUMN: return {values.type, product.n, 1};
    case TW_PER_ELEMENT: return {values.type, product.m, product.n, product.order};
    case TW_PER_1X128: return {values.type, product.tokens(), blocks_in(product.k), of_blocks};
    case TW_PER_128X128:
      return {values.type, blocks_in(product.features()), blocks_in(product.k), of_blocks};
    default: return {values.type, 1, 1};
  }
}

util::Layout layout_of(const Values& values, tw_span span, const Case& product) {
  util::Layout layout = shape_of(values, span, product);
  const bool along_tokens = span == TW_PER_ELEMENT || span == TW_PER_1X128 ||
                            span == span_in_call(Span::kTokens, false, product.order);
  const int64_t groups = std::ssize(product.ends);
  layout.batches = groups == 0 ? product.batches : groups;
  if (along_tokens && groups > kFewGroups) layout.batches = 1;
  return laid_out(layout, values.storage);
}

// Whatever has a default is left out, if the storage is packed.
tw_values described(const util::MatrixView& view, tw_span span, const Storage& storage) {
  const util::Layout& layout = view.layout;
  const bool packed = storage.pitch == Pitch::kPacked;
  tw_values values{view.data, layout.type, span, layout.batch_stride, 0, 0};
  if (span < TW_PER_ELEMENT) return values;
  if (span != TW_PER_ELEMENT && storage.turned) {
    values.k_stride = layout.ld;
    values.ld = packed ? 0 : 1;
  } else {
    values.ld = packed ? 0 : layout.ld;
  }
  return values;
}

void set(const util::MatrixView& part, double value, tw_stream stream) {
  util::fill(part, util::Distribution::constant(value), 0, stream);
}

}  // namespace

Buffer& AuxiliaryTensors::next_buffer() {
  if (buffers_.size() == regions_.size()) buffers_.emplace_back();
  return buffers_[regions_.size()];
}

void* AuxiliaryTensors::hold(const void* from, size_t bytes, const Case& product) {
  void* data = next_buffer().hold(from, bytes, product.tight, stream_);
  regions_.push_back({static_cast<std::byte*>(data), bytes});
  return data;
}

tw_values AuxiliaryTensors::provide(const Values& values, tw_span span, Role role,
                                    const Case& product) {
  if (span == TW_SPAN_DEFAULT) return {};
  const util::Layout layout = layout_of(values, span, product);
  const util::MatrixView view =
      next_buffer().place_input(layout, values.storage.offset, product.tight, stream_);
  regions_.push_back({static_cast<std::byte*>(view.data), layout.bytes()});
  if (role == Role::kUnread) return described(view, span, values.storage);

  const int64_t number = std::ssize(regions_);
  const util::Distribution usual = role == Role::kScale ? scales_for(product.data, values.factor)
                                                        : terms_for(product.data, values.factor);
  util::fill(view, values.constant ? util::Distribution::constant(*values.constant) : usual,
             ~(64 * product.seed + number), stream_);
  if (values.has_specials) {
    int64_t row = 3 * number;  // So that those of a gate's bias lie elsewhere than the other's.
    for (const float special : {INFINITY, -INFINITY, NAN}) {
      set(view.block(row++ % layout.rows, 0, 1, 1), special, stream_);
    }
  }
  return described(view, span, values.storage);
}

void AuxiliaryTensors::provide_steps(Gemm& args, const Case& product) {
  const Steps& steps = product.steps;
  const auto values_of = [&](const Values& values, Role role) {
    const bool of_weights = &values == &steps.weight_scale;
    return provide(values, span_in_call(values.span, of_weights, args.order), role, product);
  };
  const bool multiplies = args.k != 0 && (args.alpha.real != 0 || args.alpha.imag != 0);
  const Role scale = multiplies ? Role::kScale : Role::kUnread;
  const bool by_rows = args.order == TW_ROW_MAJOR;
  (by_rows ? args.b_scale : args.a_scale) = values_of(steps.weight_scale, scale);
  (by_rows ? args.a_scale : args.b_scale) = values_of(steps.token_scale, scale);
  args.bias = values_of(steps.bias, Role::kTerm);
  args.d_scale = values_of(steps.d_scale, Role::kScale);
  if (args.gate.weights != TW_OPERAND_NONE) {
    args.gate.scale = values_of(steps.weight_scale, scale).data;
    args.gate.bias = values_of(steps.bias, Role::kTerm).data;
  }
  args.activation = steps.activation;
  if (steps.activation == TW_CLAMP) {
    args.clamp_low = -1.5;
    args.clamp_high = 2.25;
  }
  if (steps.amax) args.amax = static_cast<float*>(hold(&*steps.amax, sizeof(float), product));
}

void AuxiliaryTensors::provide_inputs(Gemm& args, const tw_epilogue& formula, const Case& product) {
  const Inputs chosen = product.inputs.value_or(Inputs());
  inputs_.assign(formula.input_count, {});
  Values values = chosen.values;
  for (size_t i = 0; i < formula.input_count; ++i) {
    const auto [name, span] = formula.inputs[i];
    tw_input& input = inputs_[formula.input_count - 1 - i];  // Names must decide, not places.
    input.name = name;
    if (span == TW_PER_TENSOR && !chosen.scalars_on_device) {
      input.value = 1.7 + 0.5 * static_cast<double>(i);
    } else if (span == TW_PER_ELEMENT && chosen.matrices_are_d) {
      input.values = {args.c.data, args.c.type, span, args.c.batch_stride, args.c.ld, 0};
    } else {
      Values own = values;
      own.has_specials = values.has_specials && span != TW_PER_TENSOR;
      input.values =
          provide(own, span, span == TW_PER_TENSOR ? Role::kScale : Role::kTerm, product);
      if (i % 2 == 0) input.values.span = TW_SPAN_DEFAULT;
    }
    values.type = values.type == TW_F32 ? TW_F16 : values.type == TW_F16 ? TW_BF16 : TW_F32;
  }
  args.epilogue = formula.name;
  args.inputs = inputs_.data();
  args.input_count = inputs_.size();
}

void AuxiliaryTensors::provide(Gemm& args, const tw_kernel& kernel, const Case& product) {
  regions_.clear();
  inputs_.clear();
  provide_steps(args, product);
  if (has_formula(kernel)) provide_inputs(args, *kernel.epilogue, product);
  if (product.ends.empty()) return;
  args.groups.ends = static_cast<const int32_t*>(
      hold(product.ends.data(), product.ends.size() * sizeof(int32_t), product));
}

tw_scalar AuxiliaryTensors::on_device(const tw_scalar& scalar, tw_type output,
                                      const Case& product) {
  const auto holding = [&](auto part) {
    const std::array parts = {static_cast<decltype(part)>(scalar.real),
                              static_cast<decltype(part)>(scalar.imag)};
    return tw_on_device(
        hold(parts.data(), (util::is_complex(output) ? 2 : 1) * sizeof(part), product));
  };
  if (output == TW_S32) return holding(int32_t{});
  return util::part_of(output) == TW_F64 ? holding(double{}) : holding(float{});
}

void AuxiliaryTensors::redirect(Gemm& args, const Case& product) {
  if (product.alpha_on_device) args.alpha = on_device(args.alpha, args.d.type, product);
  if (product.beta_on_device) args.beta = on_device(args.beta, args.d.type, product);
  if (!product.in_place) return;
  redirected_inputs_ = inputs_;
  for (tw_input& input : redirected_inputs_) {
    if (input.values.data == args.c.data) input.values.data = args.d.data;
  }
  if (args.inputs != nullptr) args.inputs = redirected_inputs_.data();
  args.c.data = args.d.data;
}

std::string AuxiliaryTensors::fault_in_amax(const Gemm& args, const Case& product,
                                            const util::AmaxBounds& bounds) const {
  if (!product.steps.amax) return "";
  float after = 0;
  util::check_cuda(
      cudaMemcpyAsync(&after, args.amax, sizeof(float), cudaMemcpyDeviceToHost, stream_),
      "cudaMemcpyAsync");
  util::check_cuda(cudaStreamSynchronize(stream_), "cudaStreamSynchronize");
  if (bounds.admit(after, *product.steps.amax)) return "";
  std::ostringstream out;
  out << std::setprecision(9) << "amax is " << after << ", and the largest magnitude is from "
      << bounds.least << " to " << bounds.most;
  return out.str();
}

}  // namespace tilewright::test
