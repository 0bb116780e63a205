#include "extras.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "text.hpp"
#include "values.hpp"

namespace tilewright::profiler {
namespace {

constexpr int kMostGroups = 1 << 20;  // The library's limit.

// SPAN[:TYPE], or block[:k].
Values parse_values(std::string_view what, const std::string& text, std::vector<Choice> spans) {
  spans.insert(spans.begin(), {{{"none"}, TW_SPAN_DEFAULT}, {{"tensor"}, TW_PER_TENSOR}});
  const size_t colon = text.find(':');
  Values values = {static_cast<tw_span>(parse_choice(what, trimmed(text.substr(0, colon)), spans))};
  if (colon == std::string::npos) return values;
  const std::string rest = trimmed(text.substr(colon + 1));
  if (!values.exists()) refuse(what, text, "none alone, or a span with its type");
  if (values.has_blocks()) {
    values.along_k = parse_choice(fmt::format("the layout of {}", what), rest,
                                  {{{"tokens"}, 0}, {{"k"}, 1}}) != 0;
  } else {
    values.type = static_cast<tw_type>(
        parse_choice(fmt::format("the type of {}", what), rest,
                     {{{"f32"}, TW_F32}, {{"f16"}, TW_F16}, {{"bf16"}, TW_BF16}}));
  }
  return values;
}

std::string values_name(const Values& values) {
  if (!values.exists()) return "";
  if (values.has_blocks()) return values.along_k ? "block:k" : "block";
  const std::string span = tw_span_name(values.span);
  return values.type == TW_TYPE_DEFAULT ? span : span + ":" + tw_type_name(values.type);
}

Grouping parse_groups(std::string_view what, const std::string& text) {
  if (lowered(text) == "none") return {};
  const size_t colon = text.find(':');
  const int64_t count = parse_integer(what, trimmed(text.substr(0, colon)), 1, kMostGroups);
  const bool skewed =
      colon != std::string::npos &&
      parse_choice(fmt::format("the dealing of {}", what), trimmed(text.substr(colon + 1)),
                   {{{"even"}, 0}, {{"skewed"}, 1}}) != 0;
  return {static_cast<int32_t>(count), skewed};
}

std::string groups_name(const Grouping& groups) {
  return groups.count == 0 ? "" : fmt::to_string(groups.count) + (groups.skewed ? ":skewed" : "");
}

std::string parse_formula(std::string_view what, const std::string& text) {
  const std::string name = lowered(text);
  if (name.empty() || name == "fused" || name == "gated") {
    refuse(what, text,
           "the name of a manifest's epilogue. The standard ones are chosen by bias, activation, "
           "the scales, amax and gate");
  }
  return name == "none" ? "" : name;
}

}  // namespace

std::vector<int64_t> Grouping::sizes(int64_t tokens) const {
  std::vector<uint32_t> ranked(count);
  std::iota(ranked.begin(), ranked.end(), 0);
  // The golden ratio scatters the large groups among the small, as a router would.
  constexpr uint32_t kGoldenRatio = 2654435761;
  if (skewed) std::ranges::sort(ranked, {}, [](uint32_t group) { return group * kGoldenRatio; });

  std::vector<double> shares(count);  // Of each rank and all before it.
  double total = 0;
  for (int rank = 0; rank < count; ++rank) shares[rank] = total += skewed ? 1.0 / (rank + 1) : 1;

  std::vector<int64_t> sizes(count);
  int64_t dealt = 0;
  for (int rank = 0; rank < count; ++rank) {
    const int64_t end = rank + 1 == count
                            ? tokens
                            : std::llround(static_cast<double>(tokens) * shares[rank] / total);
    sizes[ranked[rank]] = end - dealt;
    dealt = end;
  }
  return sizes;
}

bool Extras::has_standard_epilogue() const {
  const auto scales_sums = [](const Values& one) { return one.exists() && !one.has_blocks(); };
  return bias.exists() || activation != TW_ACTIVATION_NONE || scales_sums(a_scale) ||
         scales_sums(b_scale) || d_scale.exists() || amax || gate;
}

std::string Extras::epilogue() const {
  if (!has_standard_epilogue()) return formula;
  return gate ? "gated" : "fused";
}

std::string Extras::in_words() const {
  std::string text;
  for (const ExtraField& field : extra_fields()) {
    const std::string value = field.of(*this);
    if (!value.empty()) text += fmt::format(" {}={}", field.name, value);
  }
  return text;
}

const std::vector<ExtraField>& extra_fields() {
  using What = std::string_view;
  using Cell = const std::string&;
  static const Choice kRow = {{"row"}, TW_PER_ROW};
  static const Choice kColumn = {{"column"}, TW_PER_COLUMN};
  static const Choice kBlock = {{"block"}, TW_PER_1X128};  // Problem::settle() finds the weights'.
  static const std::vector<ExtraField> kFields = {
      {"bias", "SPAN[:TYPE]", "Per tensor, row or column of D, and in its type",
       [](What what, Cell text, Extras& into) {
         into.bias = parse_values(what, text, {kRow, kColumn});
       },
       [](const Extras& extras) { return values_name(extras.bias); }},
      {"activation", "NAME", "relu, gelu, gelu_tanh, silu or clamp",
       [](What what, Cell text, Extras& into) { into.activation = parse_activation(what, text); },
       [](const Extras& extras) -> std::string {
         return extras.activation == TW_ACTIVATION_NONE ? ""
                                                        : tw_activation_name(extras.activation);
       }},
      {"a_scale", "SPAN[:TYPE]", "Per tensor, row or block, in f32; block:k packs them along k",
       [](What what, Cell text, Extras& into) {
         into.a_scale = parse_values(what, text, {kRow, kBlock});
       },
       [](const Extras& extras) { return values_name(extras.a_scale); }},
      {"b_scale", "SPAN[:TYPE]", "Per tensor, column or block, likewise",
       [](What what, Cell text, Extras& into) {
         into.b_scale = parse_values(what, text, {kColumn, kBlock});
       },
       [](const Extras& extras) { return values_name(extras.b_scale); }},
      {"d_scale", "SPAN[:TYPE]", "Per tensor",
       [](What what, Cell text, Extras& into) { into.d_scale = parse_values(what, text, {}); },
       [](const Extras& extras) { return values_name(extras.d_scale); }},
      {"amax", nullptr, "Keep the largest magnitude of the results",
       [](What what, Cell text, Extras& into) { into.amax = parse_bool(what, text); },
       [](const Extras& extras) -> std::string { return extras.amax ? "true" : ""; }},
      {"scalars", "WHERE", "Alpha, beta and a formula's: host or device; host",
       [](What what, Cell text, Extras& into) {
         into.scalars_on_device = parse_choice(what, text, {{{"host"}, 0}, {{"device"}, 1}}) != 0;
       },
       [](const Extras& extras) -> std::string {
         return extras.scalars_on_device ? "device" : "";
       }},
      {"gate", nullptr, "A second matrix of weights, whose product takes the activation",
       [](What what, Cell text, Extras& into) { into.gate = parse_bool(what, text); },
       [](const Extras& extras) -> std::string { return extras.gate ? "true" : ""; }},
      {"groups", "N[:skewed]", "Deal the tokens to this many experts, evenly or by Zipf's law",
       [](What what, Cell text, Extras& into) { into.groups = parse_groups(what, text); },
       [](const Extras& extras) { return groups_name(extras.groups); }},
      {"epilogue", "NAME", "One from a manifest, whose inputs are made up",
       [](What what, Cell text, Extras& into) { into.formula = parse_formula(what, text); },
       [](const Extras& extras) { return extras.formula; }}};
  return kFields;
}

const ExtraField* find_extra_field(std::string_view name) {
  for (const ExtraField& field : extra_fields()) {
    if (field.name == name) return &field;
  }
  return nullptr;
}

}  // namespace tilewright::profiler
