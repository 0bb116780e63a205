// The scalars and vectors that an epilogue needs for a consumer's part of a tile.
#pragma once

#include "kernels/arch/memory.cuh"
#include "kernels/epilogue/inputs.cuh"
#include "kernels/wgmma/traits.cuh"

namespace tilewright::wgmma {

__device__ inline Position nearest_in_d(const Params& params, Position place) {
  return {lesser(place.m, params.output.m - 1), lesser(place.n, params.output.n - 1)};
}

// Of a vector along the instruction's rows, a thread holds the values of its two rows in each MMA
// tile. Of one along the columns, a lane holds two neighbours in every 64, and shares them with its
// warp by shuffles.
template <class T>
class InputVectors {
  using Functor = typename T::Functor;
  using Form = epilogue::Form;
  static constexpr int kOfColumns = ceil_div(T::kResultColumns, 64);

 public:
  // The compiler drops the registers that an input's direction leaves unused.
  static constexpr int kHeld =
      2 * (kOfColumns > T::kResultMmaTiles ? kOfColumns : T::kResultMmaTiles);

  template <Form kForm>
  static __device__ bool runs_along_columns(const epilogue::Input& input) {
    return kForm == Form::kVector ? (input.step_n != 0) != T::kSwap
                                  : kForm == (T::kSwap ? Form::kAlongM : Form::kAlongN);
  }

  // Prefetches the part's matrix inputs into L2, and its other inputs too unless they `are_loaded`.
  static __device__ void prefetch(const FusedParams& params, const TileCoord& part,
                                  bool are_loaded) {
    constexpr Position kSides = T::in_d({T::kResultMmaTiles * kMmaM, T::kResultColumns});
    constexpr int kInLine = 32;
    const auto thread = static_cast<int>(this_thread() % kGroupThreads);
    for_each_input([&](auto slot) {
      const epilogue::Input& input = params.epilogue_args.inputs[slot];
      const auto ask_for = [&](Position offset) {
        const Position place = nearest_in_d(params, part.at + offset);
        const int64_t index = input.index(place.m, place.n, part.batch);
        prefetch_to_l2(static_cast<const char*>(input.data) + index * (input.is_wide() ? 4 : 2));
      };
      if constexpr (Functor::form_of(slot) == Form::kMatrix) {
        constexpr int kLines = ceil_div(kSides.m, kInLine);
#pragma unroll 1
        for (int line = thread; line < kLines * kSides.n; line += kGroupThreads) {
          ask_for({line % kLines * kInLine, line / kLines});
        }
      } else if (!are_loaded && input.data && thread < 32) {
        ask_for({lesser(thread * kInLine, kSides.m - 1), lesser(thread * kInLine, kSides.n - 1)});
      }
    });
  }

  // Starts the loads, and does not wait for them.
  __device__ void load(const FusedParams& params, const TileCoord& part) {
    const uint32_t thread = this_thread() % kGroupThreads;
    const Position own = T::in_d(part.at) + Position{place_of_accumulator(thread, 0).m,
                                                     static_cast<int>(thread % 32 * 2)};
    for_each_input([&](auto slot) {
      constexpr Form kForm = Functor::form_of(slot);
      const epilogue::Input& input = params.epilogue_args.inputs[slot];
      if (kForm == Form::kMatrix || !input.exists()) return;
      if constexpr (kForm == Form::kScalar) {
        loaded_[slot].bits[0] = epilogue::load_scalar(input, part.batch).bits[0];
      } else {
        const bool of_columns = runs_along_columns<kForm>(input);
        const int first = of_columns ? own.n : own.m;
        // Indices are clamped to the last. For a single value, that is 0.
        const int last = of_columns == T::kSwap
                             ? (params.output.m - 1) * input.step_m
                             : (params.output.n - 1) * static_cast<int>(input.step_n);
        loaded_[slot].load(input, part.batch * input.batch_stride, [&](int i) {
          const int offset = i / 2 * 64 + i % 2 * (of_columns ? 1 : 8);
          return static_cast<uint32_t>(min(first + offset, last));
        });
      }
    });
  }

  __device__ const epilogue::Loaded<kHeld>& operator[](int slot) const { return loaded_[slot]; }

 private:
  template <int kSlot = 0, class Visit>
  static __device__ void for_each_input(Visit visit) {
    if constexpr (kSlot < Functor::kInputs) {
      visit(std::integral_constant<int, kSlot>{});
      for_each_input<kSlot + 1>(visit);
    }
  }

  epilogue::Loaded<kHeld> loaded_[Functor::kInputs + 1] = {};  // There may be no inputs.
};

}  // namespace tilewright::wgmma
