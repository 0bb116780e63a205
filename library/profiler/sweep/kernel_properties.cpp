#include "sweep/kernel_properties.hpp"

#include "formats/text.hpp"
#include "problem/values.hpp"

namespace tilewright::profiler {
namespace {

constexpr int kAnyLaterArchitecture = 1024;  // As CUTLASS writes it.

std::string op_class_name(tw_math math) {
  if (math == TW_MATH_SIMT) return "simt";
  return math == TW_MATH_WMMA ? "wmmatensorop" : "tensorop";
}

tw_math parse_op_class(std::string_view flag, const std::string& text) {
  return parse_choice<tw_math>(
      flag, text,
      {{"simt", TW_MATH_SIMT}, {"tensorop", TW_MATH_MMA}, {"wmmatensorop wmma", TW_MATH_WMMA}});
}

template <tw_shape tw_kernel::* kShape, int32_t tw_shape::* kSide>
std::string extent_of(const tw_kernel& kernel) {
  return std::to_string(kernel.*kShape.*kSide);
}

std::string oldest_architecture(const tw_kernel& kernel) {
  return split_at("_", kernel.name).front().substr(std::string_view("sm").size());
}

std::string newest_architecture(const tw_kernel& kernel) {
  return std::to_string(kernel.math == TW_MATH_WGMMA ? kernel.target : kAnyLaterArchitecture);
}

}  // namespace

std::vector<std::string> KernelProperty::choices(const tw_kernel& kernel) const {
  if (cluster_side == nullptr || !chooses_cluster(kernel)) return {of(kernel)};
  std::vector<std::string> values;
  for (int side = 1; side <= kernel.most_cluster.*cluster_side; side *= 2) {
    values.push_back(std::to_string(side));
  }
  return values;
}

std::vector<std::string> KernelProperty::parse(std::string_view flag,
                                               const std::string& text) const {
  std::vector<std::string> values;
  if (kind == Kind::kNumber) {
    for (const int64_t one : parse_integers(flag, text, 1)) values.push_back(std::to_string(one));
    return values;
  }
  for (const std::string& item : split_at(",", text)) {
    values.push_back(kind == Kind::kType ? tw_type_name(parse_type(flag, item))
                                         : op_class_name(parse_op_class(flag, item)));
  }
  return values;
}

const std::vector<KernelProperty>& kernel_properties() {
  using Kind = KernelProperty::Kind;
  static const std::vector<KernelProperty> kProperties = {
      {"op_class", "Its instructions: simt, tensorop or wmmatensorop",
       [](const tw_kernel& kernel) { return op_class_name(kernel.math); }, Kind::kOpClass,
       "--opcode-class"},
      {"accum", "The type of its accumulators",
       [](const tw_kernel& kernel) -> std::string { return tw_type_name(kernel.accumulator); },
       Kind::kType, "--accumulator-type"},
      {"cta_m", "Its tile along m", extent_of<&tw_kernel::tile, &tw_shape::m>},
      {"cta_n", "Its tile along n", extent_of<&tw_kernel::tile, &tw_shape::n>},
      {"cta_k", "Its tile along k", extent_of<&tw_kernel::tile, &tw_shape::k>},
      {"cluster_m", "Run it in clusters of this many blocks along m",
       extent_of<&tw_kernel::cluster, &tw_shape::m>, Kind::kNumber, nullptr, &tw_shape::m},
      {"cluster_n", "Likewise along n", extent_of<&tw_kernel::cluster, &tw_shape::n>, Kind::kNumber,
       nullptr, &tw_shape::n},
      {"cluster_k", "Its cluster along k", extent_of<&tw_kernel::cluster, &tw_shape::k>},
      {"stages", "The stages of its pipeline",
       [](const tw_kernel& kernel) { return std::to_string(kernel.stages); }},
      {"warps_m", "Its warps along m", extent_of<&tw_kernel::warps, &tw_shape::m>},
      {"warps_n", "Its warps along n", extent_of<&tw_kernel::warps, &tw_shape::n>},
      {"warps_k", "Its warps along k", extent_of<&tw_kernel::warps, &tw_shape::k>},
      {"inst_m", "Its instruction along m", extent_of<&tw_kernel::instruction, &tw_shape::m>},
      {"inst_n", "Its instruction along n", extent_of<&tw_kernel::instruction, &tw_shape::n>},
      {"inst_k", "Its instruction along k", extent_of<&tw_kernel::instruction, &tw_shape::k>},
      {"min_cc", "The oldest architecture that it is for", oldest_architecture},
      {"max_cc", "The newest, or 1024 for any", newest_architecture}};
  return kProperties;
}

}  // namespace tilewright::profiler
