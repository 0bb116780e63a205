// The arithmetic of `epi_fused` and `epi_gated`, for every family and for the sums of a split.
#pragma once

#include "kernels/epilogue/activations.cuh"
#include "kernels/epilogue/arguments.hpp"
#include "kernels/epilogue/runs.cuh"

namespace tilewright::epilogue {

// It is applied to a piece: some elements of D that one thread finishes together. A Piece has
//   kSize                  its elements
//   kResultBits            those of D's type
//   kShortRun, kLongRun    lengths of runs of them
//   uses(first)            whether any thread stores anything of the run that starts there
//   inside(first, i)       whether this thread stores that element of a run that is used
//   multiplies()           false if alpha is 0
//   add_c(x)               x += beta * c
//   combine<kSlot>(x, op)  x[i] = op(x[i], that input's value for element i); or with `first` as a
//                          third argument, the same for a long run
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

  __device__ explicit Standard(const Arguments& epilogue_args) : epilogue_args_(epilogue_args) {}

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
    if (!epilogue_args_.after_activation) return;
    if (epilogue_args_.amax) find_largest(piece, x);
    multiply_by<kScaleOfD>(piece, x);
  }

  // A whole warp calls this after its last piece.
  __device__ void finish() {
    if (!epilogue_args_.amax) return;
    // The bits of magnitudes have their order, with NaN above infinity.
    uint32_t bits = __float_as_uint(fabsf(largest_));
#pragma unroll 1
    for (int apart = 1; apart < 32; apart *= 2) bits = max(bits, __shfl_xor_sync(~0U, bits, apart));
    if (threadIdx.x % 32 == 0 && bits != 0) {
      atomicMax(reinterpret_cast<uint32_t*>(epilogue_args_.amax), bits);
    }
  }

 private:
  template <int kSlot, class Piece>
  __device__ void multiply_by(Piece& piece, float (&x)[Piece::kSize]) const {
    if (!epilogue_args_.inputs[kSlot].exists()) return;
    piece.template combine<kSlot>(x, [](float one, float scale) { return __fmul_rn(one, scale); });
  }

  template <int kScale, int kAdded, class Piece>
  __device__ void scale_and_add(Piece& piece, float (&x)[Piece::kSize]) const {
    if (epilogue_args_.before_bias) {
      if (piece.multiplies()) {
        multiply_by<kScale>(piece, x);
        multiply_by<kScaleOfB>(piece, x);
      }
      if constexpr (!kHasGate) piece.add_c(x);
    }
    if (!epilogue_args_.inputs[kAdded].exists()) return;
    piece.template combine<kAdded>(x, [](float one, float bias) { return __fadd_rn(one, bias); });
  }

  // These are too short to gain from promotes(), whose branches cost as much as fetching them does.
  template <class Piece>
  __device__ __forceinline__ void activate(const Piece& piece, float (&x)[Piece::kSize]) const {
    const auto with = [&](auto function) __attribute__((always_inline)) {
#pragma unroll
      for (int first = 0; first < Piece::kSize; first += Piece::kLongRun) {
        if (!piece.uses(first)) continue;
#pragma unroll
        for (int i = first; i < first + Piece::kLongRun; ++i) x[i] = function(x[i]);
      }
    };
    const tw_activation activation = epilogue_args_.activation;
    if (activation == TW_GELU_TANH)
      return with([](float one) { return gelu_tanh<Piece::kResultBits <= 16>(one); });
    if (activation == TW_GELU) return with([](float one) { return gelu(one); });
    if (activation == TW_SILU) return with([](float one) { return silu(one); });
    if (activation == TW_ACTIVATION_NONE) return;
#pragma unroll
    for (float& one : x) one = larger(one, epilogue_args_.clamp_low);  // It is 0 for ReLU.
    if (activation == TW_RELU) return;
#pragma unroll
    for (float& one : x) one = smaller(one, epilogue_args_.clamp_high);
  }

  template <class Piece>
  __device__ __forceinline__ void find_largest(const Piece& piece, float (&x)[Piece::kSize]) {
    float run[Piece::kShortRun];
    const auto look_at_run = [&](int first) {
#pragma unroll
      for (int i = 0; i < Piece::kShortRun; ++i) {
        if (piece.inside(first, i)) largest_ = larger(largest_, fabsf(run[i]));
      }
    };
    promotes<Piece::kShortRun>(
        piece, x, [&](float one, int i) { run[i] = one; }, look_at_run, nullptr);
  }

  const Arguments& epilogue_args_;
  float largest_ = 0;
};

using Fused = Standard<false>;
using Gated = Standard<true>;

}  // namespace tilewright::epilogue
