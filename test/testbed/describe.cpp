// A case in words, from which a failure can be understood without running it again.

#include <span>
#include <sstream>

#include "testbed/case.hpp"

namespace tilewright::test {
namespace {

std::ostream& operator<<(std::ostream& out, const tw_scalar& scalar) {
  out << scalar.real;
  return scalar.imag == 0 ? out : out << (scalar.imag > 0 ? "+" : "") << scalar.imag << "i";
}

const char* name_of(Data data) {
  return std::array{"integers", "wide integers", "reals", "ones"}.at(static_cast<size_t>(data));
}

const char* name_of(Gate gate) {
  return std::array{"apart", "apart, offset 1", "before the weights", "after the weights",
                    "in the even lines"}
      .at(static_cast<size_t>(gate));
}

void describe_values(std::ostream& out, const char* name, const Values& chosen,
                     const tw_values& given) {
  if (given.type == TW_TYPE_DEFAULT) return;
  out << "; " << name << " " << tw_type_name(given.type);
  if (given.span != TW_SPAN_DEFAULT) out << " per " << tw_span_name(given.span);
  if (given.ld != 0) out << " ld " << given.ld;
  if (given.k_stride != 0) out << " k_stride " << given.k_stride;
  if (given.batch_stride != 0) out << " stride " << given.batch_stride;
  if (chosen.storage.offset != 0) out << " offset " << chosen.storage.offset;
  if (chosen.factor != 1) out << " times " << chosen.factor;
  if (chosen.constant) out << " all " << *chosen.constant;
  if (chosen.has_specials) out << " with NaN and infinities";
}

void describe_steps(std::ostream& out, const Case& product, const tw_gemm_args& args) {
  const Steps& steps = product.steps;
  const bool by_rows = product.order == TW_ROW_MAJOR;
  describe_values(out, "a_scale", by_rows ? steps.token_scale : steps.weight_scale, args.a_scale);
  describe_values(out, "b_scale", by_rows ? steps.weight_scale : steps.token_scale, args.b_scale);
  describe_values(out, "bias", steps.bias, args.bias);
  if (steps.activation != TW_ACTIVATION_NONE) out << "; " << tw_activation_name(steps.activation);
  if (args.activation == TW_CLAMP) out << " " << args.clamp_low << " to " << args.clamp_high;
  if (steps.amax) out << "; amax from " << *steps.amax;
  describe_values(out, "d_scale", steps.d_scale, args.d_scale);
}

void describe_variants(std::ostream& out, const Case& product, const tw_gemm_args& args) {
  const Inputs inputs = product.inputs.value_or(Inputs());
  for (const tw_input& input : std::span(args.inputs, args.input_count)) {
    describe_values(out, input.name, inputs.values, input.values);
    if (input.values.data == nullptr) out << "; " << input.name << " " << input.value;
  }
  if (inputs.matrices_are_d) out << "; matrix inputs are D";
  if (product.gate) out << "; gate " << name_of(*product.gate);
  if (!product.ends.empty()) out << "; " << product.ends.size() << " groups, ending at";
  for (const int32_t end : product.ends) out << " " << end;
}

void describe_plan(std::ostream& out, const Case& product) {
  if (product.automatic) out << ", automatic";
  if (product.algorithm != TW_ALGORITHM_AUTO) out << ", " << tw_algorithm_name(product.algorithm);
  if (product.determinism == TW_BATCH_INVARIANT) out << ", batch-invariant";
  if (product.split != TW_SPLIT_AUTO || product.split_is_chosen) {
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
  if (product.workspace_share != 1) out << " of " << product.workspace_share << " the size";
}

}  // namespace

std::string describe(const Case& product, const tw_gemm_args& args) {
  std::ostringstream out;
  const auto strides = [&](const char* name, const auto& matrix, const Storage& storage) {
    out << "; " << name << " ld " << matrix.ld;
    if ((product.batches != 1 && !product.pointers) || matrix.batch_stride != 0) {
      out << " stride " << matrix.batch_stride;
    }
    if (storage.gap != 0 && product.pointers) out << " gap " << storage.gap;
    if (storage.turned) out << " turned";
    if (storage.conjugated) out << " conjugated";
    if (storage.offset != 0) out << " offset " << storage.offset;
  };
  out << product.m << "x" << product.n << "x" << product.k;
  if (product.batches != 1) out << " in " << product.batches << " batches";
  if (product.pointers) out << ", by pointers";
  if (product.order == TW_ROW_MAJOR) out << ", row-major";
  out << ", alpha " << args.alpha << (product.alpha_on_device ? " on the device" : "");
  out << ", beta " << args.beta << (product.beta_on_device ? " on the device" : "");
  strides("A", args.a, product.a);
  strides("B", args.b, product.b);
  if (product.in_place) {
    out << "; C is D";
  } else {
    strides("C", args.c, product.c);
  }
  strides("D", args.d, product.d);
  describe_steps(out, product, args);
  describe_variants(out, product, args);
  out << "; " << name_of(product.data) << ", seed " << product.seed;
  if (product.tight) out << ", tight";
  describe_plan(out, product);
  return out.str();
}

std::string describe(const tw_plan& plan) {
  if (plan.kernel == nullptr) return "no kernel was chosen";
  std::ostringstream out;
  out << plan.kernel->name << ", split " << tw_split_name(plan.split) << " " << plan.split_count;
  if (plan.algorithm != TW_ALGORITHM_SKINNY) {
    out << ", tile_width " << plan.tile_width << ", cluster " << plan.cluster.m << "x"
        << plan.cluster.n << ", along " << (plan.raster == TW_RASTER_ALONG_M ? "m" : "n")
        << ", band_width " << plan.band_width;
  }
  out << ", " << plan.workspace_bytes << " bytes of scratch";
  return out.str();
}

}  // namespace tilewright::test
