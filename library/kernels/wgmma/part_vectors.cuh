// The scalars and vectors that an epilogue needs for a consumer's part of a tile.
#pragma once

#include "kernels/epilogue/inputs.cuh"
#include "kernels/unaligned_vectors.cuh"
#include "kernels/wgmma/traits.cuh"

namespace tilewright::wgmma {

__device__ inline Position nearest_in_d(const Params& params, Position place) {
  return {lesser(place.m, params.output.m - 1), lesser(place.n, params.output.n - 1)};
}

// A thread holds two values of an input for each chunk. If it runs along the instruction's rows,
// they are those of the thread's own two rows. If it runs along the columns, a warp's lanes hold
// all of the chunk's between them.
template <class T>
class PartVectors {
 public:
  using Arithmetic = typename T::Arithmetic;
  using OfChunk = float[Arithmetic::kInputs + 1][2];

  template <epilogue::Form kForm>
  static __device__ bool runs_along_columns(const epilogue::Input& input) {
    using epilogue::Form;
    return kForm == Form::kVector ? (input.step_n != 0) != T::kSwap
                                  : kForm == (T::kSwap ? Form::kAlongM : Form::kAlongN);
  }

  // Asks the L2 cache for all of the part's inputs, matrices too.
  static __device__ void prefetch(const FusedParams& params, const Corner& part) {
    constexpr Position kSides = T::in_d({T::kResultSlabs * kSlabM, T::kResultColumns});
    constexpr int kInLine = 32;
    const auto thread = static_cast<int>(threadIdx.x % kGroupThreads);
    for_each_input([&](auto slot) {
      const epilogue::Input& input = params.extras.inputs[slot];
      const auto ask_for = [&](Position offset) {
        const Position place = nearest_in_d(params, part.at + offset);
        const int64_t index = input.index(place.m, place.n, part.batch);
        prefetch_to_l2(static_cast<const char*>(input.data) + index * (input.is_wide() ? 4 : 2));
      };
      if constexpr (Arithmetic::form_of(slot) == epilogue::Form::kMatrix) {
        constexpr int kLines = ceil_div(kSides.m, kInLine);
#pragma unroll 1
        for (int line = thread; line < kLines * kSides.n; line += kGroupThreads) {
          ask_for({line % kLines * kInLine, line / kLines});
        }
      } else if (input.data && thread < 32) {
        ask_for({lesser(thread * kInLine, kSides.m - 1), lesser(thread * kInLine, kSides.n - 1)});
      }
    });
  }

  __device__ void load(const FusedParams& params, const Corner& part) {
    const Position own = T::in_d(part.at) + Position{place_of_sum(threadIdx.x % kGroupThreads, 0).m,
                                                     static_cast<int>(threadIdx.x % 32 * 2)};
    for_each_input([&](auto slot) {
      constexpr epilogue::Form kForm = Arithmetic::form_of(slot);
      const epilogue::Input& input = params.extras.inputs[slot];
      if (kForm == epilogue::Form::kMatrix || !input.exists()) return;
      if constexpr (kForm == epilogue::Form::kScalar) {
        float value[1];
        epilogue::load_scalar(input, part.batch).widen(input, value);
        values_[slot][0] = value[0];
      } else {
        const bool of_columns = runs_along_columns<kForm>(input);
        const int first = of_columns ? own.n : own.m;
        // An input that is one value ends where it starts.
        const int last = of_columns == T::kSwap ? (params.output.m - 1) * input.step_m
                                                : (params.output.n - 1) * static_cast<int>(input.step_n);
        epilogue::Loaded<2 * kPairs> loaded;
        loaded.load(input, [&](int i) {
          const int offset = of_columns ? i / 2 * T::kChunkWidth + i % 2 : i / 2 * kSlabM + i % 2 * 8;
          return part.batch * input.batch_stride + min(first + offset, last);
        });
        loaded.widen(input, values_[slot]);
      }
    });
  }

  __device__ void pick(const FusedParams& params, int chunk, OfChunk& picked) const {
    for_each_input([&](auto slot) {
      constexpr epilogue::Form kForm = Arithmetic::form_of(slot);
      const bool of_columns = runs_along_columns<kForm>(params.extras.inputs[slot]);
#pragma unroll
      for (int i = 0; i < 2; ++i) {
        const float of_column = values_[slot][chunk % T::kChunksInSlab * 2 + i];
        const float of_row = values_[slot][chunk / T::kChunksInSlab * 2 + i];
        picked[slot][i] = kForm == epilogue::Form::kScalar ? values_[slot][0]
                                                           : (of_columns ? of_column : of_row);
      }
    });
  }

 private:
  // The compiler drops those that an input's side leaves unused.
  static constexpr int kPairs = T::kResultSlabs > T::kChunksInSlab ? T::kResultSlabs : T::kChunksInSlab;

  template <int kSlot = 0, class Visit>
  static __device__ void for_each_input(Visit visit) {
    if constexpr (kSlot < Arithmetic::kInputs) {
      visit(std::integral_constant<int, kSlot>{});
      for_each_input<kSlot + 1>(visit);
    }
  }

  float values_[Arithmetic::kInputs + 1][2 * kPairs] = {};  // One more, because there may be none.
};

}  // namespace tilewright::wgmma
