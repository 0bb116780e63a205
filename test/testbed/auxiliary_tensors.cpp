#include "testbed/auxiliary_tensors.hpp"

#include <cmath>

#include "testbed/data.hpp"
#include "testbed/variants.hpp"
#include "tilewright/util/cuda_error.hpp"

namespace tilewright::test {
namespace {

// With more, values along the tokens are shared, or they would take far longer than the case.
constexpr int64_t kFewGroups = 4;

tw_span span_in_call(Span span, bool of_weights, tw_order order) {
  switch (span) {
    case Span::kNone: return TW_SPAN_DEFAULT;
    case Span::kTensor: return TW_PER_TENSOR;
    case Span::kBlocks: return of_weights ? TW_PER_128X128 : TW_PER_1X128;
    default: break;
  }
  return (span == Span::kFeatures) == (order == TW_COLUMN_MAJOR) ? TW_PER_ROW : TW_PER_COLUMN;
}

// Whatever has a default is left out, if the storage is packed.
tw_values with_strides(tw_values values, const Storage& storage, const Gemm& args,
                       const Case& product) {
  const tw_span span = values.span;
  const bool turned = storage.turned && span > TW_PER_ELEMENT;
  const bool along_tokens = span == TW_PER_ELEMENT || span == TW_PER_1X128 ||
                            span == span_in_call(Span::kTokens, false, product.order);
  const int64_t groups = std::ssize(product.ends);
  util::Layout layout = harness::layout_of(values, args);
  if (turned) layout.order = TW_COLUMN_MAJOR;
  layout.batches = groups == 0 ? product.batches : groups;
  if (along_tokens && groups > kFewGroups) layout.batches = 1;
  layout = laid_out(layout, storage);

  values.batch_stride = layout.batch_stride;
  if (turned) values.k_stride = layout.ld;
  if (span >= TW_PER_ELEMENT && storage.pitch != Pitch::kPacked) values.ld = turned ? 1 : layout.ld;
  return values;
}

// A formula's input may have the name of a role.
std::string input_key(const std::string& name) { return "inputs." + name; }

std::string key_of(const harness::Tensor& tensor) {
  return tensor.use == harness::Use::kFormulaInput ? input_key(tensor.name) : tensor.name;
}

}  // namespace

tw_values AuxiliaryTensors::choose(const std::string& name, const Values& values, tw_span span,
                                   Content content, const Gemm& args, const Case& product) {
  if (span == TW_SPAN_DEFAULT) return {};
  choices_.emplace(name, Choice{values, content, std::ssize(choices_) + 1});
  return with_strides({nullptr, values.type, span, 0, 0, 0}, values.storage, args, product);
}

void AuxiliaryTensors::describe_steps(Gemm& args, const Case& product) {
  const Steps& steps = product.steps;
  const auto values_of = [&](const char* name, const Values& values, Content content) {
    const tw_span span = span_in_call(values.span, &values == &steps.weight_scale, args.order);
    return choose(name, values, span, content, args, product);
  };
  const bool multiplies = args.k != 0 && (args.alpha.real != 0 || args.alpha.imag != 0);
  const Content scale = multiplies ? Content::kScale : Content::kUnread;
  if (args.order == TW_ROW_MAJOR) {
    args.b_scale = values_of("b_scale", steps.weight_scale, scale);
    args.a_scale = values_of("a_scale", steps.token_scale, scale);
  } else {
    args.a_scale = values_of("a_scale", steps.weight_scale, scale);
    args.b_scale = values_of("b_scale", steps.token_scale, scale);
  }
  args.bias = values_of("bias", steps.bias, Content::kTerm);
  args.d_scale = values_of("d_scale", steps.d_scale, Content::kScale);
  if (args.gate.weights != TW_OPERAND_NONE) {  // Theirs are the strides of those beside them.
    values_of("gate.scale", steps.weight_scale, scale);
    values_of("gate.bias", steps.bias, Content::kTerm);
  }
  args.activation = steps.activation;
  if (steps.activation == TW_CLAMP) {
    args.clamp_low = -1.5;
    args.clamp_high = 2.25;
  }
  amax_ = steps.amax.value_or(0);
  if (steps.amax) args.amax = &amax_;
}

void AuxiliaryTensors::describe_inputs(Gemm& args, const tw_epilogue& formula,
                                       const Case& product) {
  const Inputs chosen = product.inputs.value_or(Inputs());
  inputs_.assign(formula.input_count, {});
  Values values = chosen.values;
  for (size_t i = 0; i < formula.input_count; ++i) {
    const auto [name, span] = formula.inputs[i];
    tw_input& input = inputs_[formula.input_count - 1 - i];  // Names must decide, not places.
    input.name = name;
    if (span == TW_PER_TENSOR && !chosen.scalars_on_device) {
      input.value = 1.7 + 0.5 * static_cast<double>(i);
    } else if (span != TW_PER_ELEMENT || !chosen.matrices_are_d) {
      Values own = values;
      own.has_specials = values.has_specials && span != TW_PER_TENSOR;
      const Content content = span == TW_PER_TENSOR ? Content::kScale : Content::kTerm;
      input.values = choose(input_key(name), own, span, content, args, product);
    }
    values.type = values.type == TW_F32 ? TW_F16 : values.type == TW_F16 ? TW_BF16 : TW_F32;
  }
  args.epilogue = formula.name;
  args.inputs = inputs_.data();
  args.input_count = inputs_.size();
}

void AuxiliaryTensors::describe(Gemm& args, const tw_kernel& kernel, const Case& product) {
  choices_.clear();
  inputs_.clear();
  describe_steps(args, product);
  if (has_formula(kernel)) describe_inputs(args, *kernel.epilogue, product);
}

int64_t AuxiliaryTensors::offset_of(const harness::Tensor& tensor) const {
  return tensor.is_written() ? 0 : choices_.at(key_of(tensor)).values.storage.offset;
}

void AuxiliaryTensors::fill(const harness::Tensor& tensor, const Case& product,
                            tw_stream stream) const {
  if (tensor.use == harness::Use::kReceived) {
    util::check_cuda(
        cudaMemcpyAsync(tensor.data, &amax_, sizeof(float), cudaMemcpyHostToDevice, stream),
        "cudaMemcpyAsync");
  }
  const auto found = choices_.find(key_of(tensor));
  if (found == choices_.end() || found->second.content == Content::kUnread) return;
  const auto& [values, content, number] = found->second;
  const util::Distribution usual = content == Content::kScale
                                       ? scales_for(product.data, values.factor)
                                       : terms_for(product.data, values.factor);
  util::fill(tensor, values.constant ? util::Distribution::constant(*values.constant) : usual,
             ~(64 * product.seed + number), stream);
  if (!values.has_specials) return;
  int64_t row = 3 * number;  // So that those of a gate's bias lie elsewhere than the other's.
  for (const float special : {INFINITY, -INFINITY, NAN}) {
    util::fill(tensor.block(row++ % tensor.layout.rows, 0, 1, 1),
               util::Distribution::constant(special), 0, stream);
  }
}

void AuxiliaryTensors::finish_inputs(const Gemm& args, const tw_kernel& kernel,
                                     const Case& product) {
  const bool matrices_are_d = product.inputs && product.inputs->matrices_are_d;
  for (size_t i = 0; i < inputs_.size(); ++i) {
    tw_values& values = inputs_[inputs_.size() - 1 - i].values;
    if (matrices_are_d && kernel.epilogue->inputs[i].span == TW_PER_ELEMENT) {
      values = {args.c.data, args.c.type, TW_PER_ELEMENT, args.c.batch_stride, args.c.ld, 0};
    } else if (i % 2 == 0) {
      values.span = TW_SPAN_DEFAULT;
    }
  }
}

void AuxiliaryTensors::read_d_for_c(Gemm& args) {
  inputs_in_place_ = inputs_;
  for (tw_input& input : inputs_in_place_) {
    if (input.values.data == args.c.data) input.values.data = args.d.data;
  }
  if (args.inputs != nullptr) args.inputs = inputs_in_place_.data();
  args.c.data = args.d.data;
}

}  // namespace tilewright::test
