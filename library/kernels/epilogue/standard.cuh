// The arithmetic of `epi_fused` and `epi_gated`, for every family and for the sums of a split.
#pragma once

#include "kernels/epilogue/activations.cuh"
#include "kernels/epilogue/extras.hpp"

namespace tilewright::epilogue {

// It is applied to a piece: some elements of D that one thread finishes together. A Piece has
//   kSize, inside(i)       its elements, and whether one of a run that is used is to be stored
//   kGrain, uses(first)    runs of them, and whether any thread stores anything of the one there
//   multiplies()           false if alpha is 0
//   add_c(x)               x += beta * c
//   combine<kSlot>(x, op)  x[i] = op(x[i], that input's value for element i), or with a third
//                          argument the same for the run that starts there
// Each step is a loop of its own with its switch outside, and rounds by itself, so that the bits do
// not depend on the kernel.
template <bool kHasGate>
class Standard {
 public:
  static constexpr const tw_epilogue* kDescription = kHasGate ? &kGated : &kFused;
  static constexpr int kProducts = kHasGate ? 2 : 1;
  static constexpr int kInputs = kHasGate ? kBiasOfGate + 1 : kScaleOfD + 1;

  static constexpr Form form_of(int slot) {
    if (slot == kScaleOfA || slot == kScaleOfGate) return Form::kAlongM;
    if (slot == kScaleOfB) return Form::kAlongN;
    return slot == kScaleOfD ? Form::kScalar : Form::kVector;
  }

  __device__ explicit Standard(const Extras& extras) : extras_(extras) {}

  // `products` come as alpha times their sums, the gate's last. The first becomes the result.
  template <class Piece>
  __device__ __forceinline__ void apply(Piece& piece, float (&products)[kProducts][Piece::kSize]) {
    auto& x = products[0];
    scale_and_add<kScaleOfA, kBias>(piece, x);
    if constexpr (kHasGate) scale_and_add<kScaleOfGate, kBiasOfGate>(piece, products[1]);
    activate(piece, products[kProducts - 1]);
    if constexpr (kHasGate) {
#pragma unroll
      for (int i = 0; i < Piece::kSize; ++i) x[i] = __fmul_rn(x[i], products[1][i]);
    }
    if (extras_.amax) {
      for_each_used(piece, [&](int i) {
        largest_ = larger(largest_, piece.inside(i) ? fabsf(x[i]) : 0);
      });
    }
    multiply_by<kScaleOfD>(piece, x);
  }

  // A whole warp calls this after its last piece.
  __device__ void finish() {
    if (!extras_.amax) return;
    // The bits of magnitudes have their order, with NaN above infinity.
    uint32_t bits = __float_as_uint(fabsf(largest_));
#pragma unroll 1
    for (int apart = 1; apart < 32; apart *= 2) bits = max(bits, __shfl_xor_sync(~0U, bits, apart));
    if (threadIdx.x % 32 == 0 && bits != 0) {
      atomicMax(reinterpret_cast<uint32_t*>(extras_.amax), bits);
    }
  }

 private:
  template <class Piece, class Visit>
  static __device__ __forceinline__ void for_each_used(const Piece& piece, Visit visit) {
#pragma unroll
    for (int first = 0; first < Piece::kSize; first += Piece::kGrain) {
      if (!piece.uses(first)) continue;
#pragma unroll
      for (int i = first; i < first + Piece::kGrain; ++i) visit(i);
    }
  }

  template <int kSlot, class Piece>
  __device__ void multiply_by(Piece& piece, float (&x)[Piece::kSize]) const {
    if (!extras_.inputs[kSlot].exists()) return;
    piece.template combine<kSlot>(x, [](float one, float scale) { return __fmul_rn(one, scale); });
  }

  template <int kScale, int kAdded, class Piece>
  __device__ void scale_and_add(Piece& piece, float (&x)[Piece::kSize]) const {
    if (piece.multiplies()) {
      multiply_by<kScale>(piece, x);
      multiply_by<kScaleOfB>(piece, x);
    }
    if constexpr (!kHasGate) piece.add_c(x);
    if (!extras_.inputs[kAdded].exists()) return;
    piece.template combine<kAdded>(x, [](float one, float bias) { return __fadd_rn(one, bias); });
  }

  template <class Piece>
  __device__ __forceinline__ void activate(const Piece& piece, float (&x)[Piece::kSize]) const {
    const auto with = [&](auto function) __attribute__((always_inline)) {
      for_each_used(piece, [&](int i) { x[i] = function(x[i]); });
    };
    switch (extras_.activation) {
      case TW_ACTIVATION_NONE: return;
      case TW_RELU: return with([](float one) { return relu(one); });
      case TW_GELU: return with([](float one) { return gelu(one); });
      case TW_GELU_TANH: return with([](float one) { return gelu_tanh(one); });
      case TW_SILU: return with([](float one) { return silu(one); });
      case TW_CLAMP:
        return with([&](float one) { return clamp(one, extras_.clamp_low, extras_.clamp_high); });
    }
  }

  const Extras& extras_;
  float largest_ = 0;
};

using Fused = Standard<false>;
using Gated = Standard<true>;

}  // namespace tilewright::epilogue
