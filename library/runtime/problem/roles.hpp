// The optional tensors of a call, by role. Validation, transposition and recording loop over them.
#pragma once

#include <array>
#include <cstddef>

#include "tilewright/tilewright.h"

namespace tilewright {

constexpr uint32_t spans(auto... span) { return ((1U << span) | ...); }

inline constexpr auto kRoles = std::to_array<tw_role>({
    {sizeof(tw_role), "a_scale", offsetof(tw_gemm_args, a_scale), TW_MULTIPLIES,
     spans(TW_PER_TENSOR, TW_PER_ROW, TW_PER_1X128, TW_PER_128X128)},
    {sizeof(tw_role), "b_scale", offsetof(tw_gemm_args, b_scale), TW_MULTIPLIES,
     spans(TW_PER_TENSOR, TW_PER_COLUMN, TW_PER_1X128, TW_PER_128X128)},
    {sizeof(tw_role), "bias", offsetof(tw_gemm_args, bias), TW_ADDS,
     spans(TW_PER_TENSOR, TW_PER_ROW, TW_PER_COLUMN)},
    {sizeof(tw_role), "d_scale", offsetof(tw_gemm_args, d_scale), TW_MULTIPLIES,
     spans(TW_PER_TENSOR)},
    {sizeof(tw_role), "amax", offsetof(tw_gemm_args, amax), TW_RECEIVES, spans(TW_PER_TENSOR)},
});

}  // namespace tilewright
