// What a problem has beyond alpha A B + beta C. Flags, workloads and results spell it alike.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "tilewright/tilewright.h"

namespace tilewright::profiler {

constexpr tw_span transposed(tw_span span) {
  return span == TW_PER_ROW ? TW_PER_COLUMN : span == TW_PER_COLUMN ? TW_PER_ROW : span;
}

// A bias or a scale, which is there if it has a span.
struct Values {
  tw_span span = TW_SPAN_DEFAULT;
  tw_type type = TW_TYPE_DEFAULT;  // Set only if it is not the usual one.
  bool along_k = false;            // Block scales are packed so, or else lie as cuBLASLt's do.

  bool operator==(const Values&) const = default;

  [[nodiscard]] bool exists() const { return span != TW_SPAN_DEFAULT; }
  [[nodiscard]] bool has_blocks() const { return span == TW_PER_1X128 || span == TW_PER_128X128; }
};

struct Grouping {
  int32_t count = 0;  // 0: the product is not grouped.
  bool skewed = false;

  bool operator==(const Grouping&) const = default;

  // The tokens of each group. docs/profiler.md says how they are dealt.
  [[nodiscard]] std::vector<int64_t> sizes(int64_t tokens) const;
};

struct Extras {
  Values bias;
  tw_activation activation = TW_ACTIVATION_NONE;
  Values a_scale;
  Values b_scale;
  Values d_scale;
  bool amax = false;
  bool scalars_on_device = false;
  bool gate = false;
  Grouping groups;
  std::string formula;  // The name of an epilogue from a manifest.

  bool operator==(const Extras&) const = default;

  [[nodiscard]] bool any() const { return *this != Extras(); }
  [[nodiscard]] bool has_standard_epilogue() const;

  // The epilogue that a kernel needs: "fused", "gated", the formula's name, or none.
  [[nodiscard]] std::string epilogue() const;

  [[nodiscard]] std::string in_words() const;  // " bias=row gate=true": each after a space.
};

// A member of Extras, as a flag and as a column.
struct ExtraField {
  const char* name;
  const char* syntax;  // Null for a switch.
  const char* help;
  void (*parse)(std::string_view what, const std::string& text, Extras& into);
  std::string (*of)(const Extras&);  // Empty at its default.
};

const std::vector<ExtraField>& extra_fields();

// Null if there is none of that name.
const ExtraField* find_extra_field(std::string_view name);

}  // namespace tilewright::profiler
