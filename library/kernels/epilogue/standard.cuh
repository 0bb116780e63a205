// The functors of `epi_fused` and `epi_gated`, for both kernels and for the reduce helper.
#pragma once

#include "kernels/epilogue/activations.cuh"
#include "kernels/epilogue/arguments.hpp"
#include "kernels/epilogue/vector_loop.cuh"

namespace tilewright::epilogue {

// A functor is applied to a fragment: the elements of D that one thread finishes together. It has
//   kSize                  the number of its elements
//   kResultBits            the bits of D's type
//   kVectorSize            the length of the vectors into which for_each_vector() cuts it
//   kSubtileSize           a longer one, for operations that load their inputs
//   uses(first)            whether any thread stores part of the vector that starts there
//   inside(first, i)       whether this thread stores element i of such a vector
//   multiplies()           false if alpha is 0
//   add_c(x)               x += beta * c
//   combine<kSlot>(x, op)  x[i] = op(x[i], that input's value for element i); with `first` as a
//                          third argument, the same for one subtile
// Each operation is a loop of its own, with its branch outside. Each rounds by itself, so that the
// bits do not depend on the kernel.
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

  // `products` hold alpha times the accumulators, the gate's last. The first becomes the result.
  template <class Fragment>
  __device__ __forceinline__ void apply(Fragment& fragment,
                                        float (&products)[kProducts][Fragment::kSize]) {
    auto& x = products[0];
    scale_and_add_c<kScaleOfA>(fragment, x);
    // A plain product with a C comes this far, and each branch that it skips saves a stall.
    if (!kHasGate && !epilogue_args_.any) return;
    add<kBias>(fragment, x);
    if constexpr (kHasGate) {
      scale_and_add_c<kScaleOfGate>(fragment, products[1]);
      add<kBiasOfGate>(fragment, products[1]);
    }
    activate(fragment, products[kProducts - 1]);
    if constexpr (kHasGate) {
#pragma unroll
      for (int i = 0; i < Fragment::kSize; ++i) x[i] = __fmul_rn(x[i], products[1][i]);
    }
    if (!epilogue_args_.after_activation) return;
    if (epilogue_args_.amax) find_largest(fragment, x);
    multiply_by<kScaleOfD>(fragment, x);
  }

  // A whole warp calls this after its last fragment.
  __device__ void finish() {
    if (!epilogue_args_.amax) return;
    // Non-negative floats compare like their bits, with NaN above infinity.
    uint32_t bits = __float_as_uint(fabsf(largest_));
#pragma unroll 1
    for (int apart = 1; apart < 32; apart *= 2) bits = max(bits, __shfl_xor_sync(~0U, bits, apart));
    if (threadIdx.x % 32 == 0 && bits != 0) {
      atomicMax(reinterpret_cast<uint32_t*>(epilogue_args_.amax), bits);
    }
  }

 private:
  template <int kSlot, class Fragment>
  __device__ void multiply_by(Fragment& fragment, float (&x)[Fragment::kSize]) const {
    if (!epilogue_args_.inputs[kSlot].exists()) return;
    fragment.template combine<kSlot>(x,
                                     [](float one, float scale) { return __fmul_rn(one, scale); });
  }

  template <int kScale, class Fragment>
  __device__ void scale_and_add_c(Fragment& fragment, float (&x)[Fragment::kSize]) const {
    if (!epilogue_args_.before_bias) return;
    if (epilogue_args_.any && fragment.multiplies()) {
      multiply_by<kScale>(fragment, x);
      multiply_by<kScaleOfB>(fragment, x);
    }
    if constexpr (!kHasGate) fragment.add_c(x);
  }

  template <int kAdded, class Fragment>
  __device__ void add(Fragment& fragment, float (&x)[Fragment::kSize]) const {
    if (!epilogue_args_.inputs[kAdded].exists()) return;
    fragment.template combine<kAdded>(x,
                                      [](float one, float bias) { return __fadd_rn(one, bias); });
  }

  // Activations are too short for for_each_vector(), whose branches cost as much as it would save.
  template <class Fragment>
  __device__ __forceinline__ void activate(const Fragment& fragment,
                                           float (&x)[Fragment::kSize]) const {
    const auto with = [&](auto function) __attribute__((always_inline)) {
#pragma unroll
      for (int first = 0; first < Fragment::kSize; first += Fragment::kSubtileSize) {
        if (!fragment.uses(first)) continue;
#pragma unroll
        for (int i = first; i < first + Fragment::kSubtileSize; ++i) x[i] = function(x[i]);
      }
    };
    const tw_activation activation = epilogue_args_.activation;
    if (activation == TW_GELU_TANH)
      return with([](float one) { return gelu_tanh<Fragment::kResultBits <= 16>(one); });
    if (activation == TW_GELU) return with([](float one) { return gelu(one); });
    if (activation == TW_SILU) return with([](float one) { return silu(one); });
    if (activation == TW_ACTIVATION_NONE) return;
#pragma unroll
    for (float& one : x) one = larger(one, epilogue_args_.clamp_low);  // It is 0 for ReLU.
    if (activation == TW_RELU) return;
#pragma unroll
    for (float& one : x) one = smaller(one, epilogue_args_.clamp_high);
  }

  template <class Fragment>
  __device__ __forceinline__ void find_largest(const Fragment& fragment,
                                               float (&x)[Fragment::kSize]) {
    float vector[Fragment::kVectorSize];
    const auto visit_vector = [&](int first) {
#pragma unroll
      for (int i = 0; i < Fragment::kVectorSize; ++i) {
        if (fragment.inside(first, i)) largest_ = larger(largest_, fabsf(vector[i]));
      }
    };
    for_each_vector<Fragment::kVectorSize>(
        fragment, x, [&](float one, int i) { vector[i] = one; }, visit_vector, nullptr);
  }

  const Arguments& epilogue_args_;
  float largest_ = 0;
};

using Fused = Standard<false>;
using Gated = Standard<true>;

}  // namespace tilewright::epilogue
