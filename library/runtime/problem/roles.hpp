// The optional tensors of a call, by role. The runtime and its clients loop over this table, so a
// new one needs only its field of tw_gemm_args, its row here, and its slot and use in the epilogue
// and in the reference.
#pragma once

#include <array>
#include <cstddef>

#include "kernels/epilogue/arguments.hpp"
#include "tilewright/tilewright.h"

namespace tilewright {

inline bool exists(const tw_values& values) {
  return values.data || values.span != TW_SPAN_DEFAULT;
}

inline bool has_blocks(const tw_values& values) {
  return values.span == TW_PER_1X128 || values.span == TW_PER_128X128;
}

// These two fill in the defaults, for values that have them.
inline tw_span span_of(const tw_values& values) {
  return values.span == TW_SPAN_DEFAULT ? TW_PER_TENSOR : values.span;
}

inline tw_type type_of(const tw_values& values) {
  return values.type == TW_TYPE_DEFAULT ? TW_F32 : values.type;
}

// Where the standard epilogue uses a tensor.
enum class EpilogueStage : uint8_t { kProduct, kBias, kAfterActivation };

struct Role : tw_role {
  EpilogueStage stage;
  epilogue::Slot slot{};                           // Of one that is read.
  float* epilogue::Arguments::* output = nullptr;  // Of one that is written.

  [[nodiscard]] constexpr bool allows(tw_span span) const {
    return span >= 0 && span < 32 && (spans >> span & 1) != 0;
  }

  // One that is written counts as a single f32.
  [[nodiscard]] tw_values values_in(const tw_gemm_args& args) const {
    const char* field = reinterpret_cast<const char*>(&args) + offset;
    if (effect != TW_RECEIVES) return *reinterpret_cast<const tw_values*>(field);
    return {*reinterpret_cast<float* const*>(field), TW_F32, TW_SPAN_DEFAULT, 0, 0, 0};
  }
};

constexpr tw_role role(const char* name, size_t offset, tw_effect effect, auto... spans) {
  return {sizeof(tw_role), name, offset, effect, ((1U << spans) | ...)};
}

inline constexpr auto kRoles = std::to_array<Role>({
    {role("a_scale", offsetof(tw_gemm_args, a_scale), TW_MULTIPLIES, TW_PER_TENSOR, TW_PER_ROW,
          TW_PER_1X128, TW_PER_128X128),
     EpilogueStage::kProduct, epilogue::kScaleOfA},
    {role("b_scale", offsetof(tw_gemm_args, b_scale), TW_MULTIPLIES, TW_PER_TENSOR, TW_PER_COLUMN,
          TW_PER_1X128, TW_PER_128X128),
     EpilogueStage::kProduct, epilogue::kScaleOfB},
    {role("bias", offsetof(tw_gemm_args, bias), TW_ADDS, TW_PER_TENSOR, TW_PER_ROW, TW_PER_COLUMN),
     EpilogueStage::kBias, epilogue::kBias},
    {role("d_scale", offsetof(tw_gemm_args, d_scale), TW_MULTIPLIES, TW_PER_TENSOR),
     EpilogueStage::kAfterActivation, epilogue::kScaleOfD},
    {role("amax", offsetof(tw_gemm_args, amax), TW_RECEIVES, TW_PER_TENSOR),
     EpilogueStage::kAfterActivation,
     {},
     &epilogue::Arguments::amax},
});

consteval const Role& role_in(epilogue::Slot slot) {
  const Role* found = kRoles.data();
  while (found->output || found->slot != slot) ++found;
  return *found;
}

}  // namespace tilewright
