// A thread's sums of one chunk, as the piece that an epilogue is applied to.
#pragma once

#include "kernels/wgmma/chunk.cuh"
#include "kernels/wgmma/part_vectors.cuh"

namespace tilewright::wgmma {

// epilogue/standard.cuh says what a piece is.
template <class T, class Combination>
struct ChunkPiece {
  static constexpr int kSize = T::kChunkSums;

  const FusedParams& params;
  const Combination& combination;
  const typename PartVectors<T>::OfChunk& vectors;
  uint32_t buffer_of_c;
  Corner chunk;
  Position room;  // Of what is to be stored.

  [[nodiscard]] __device__ bool inside(int i) const {
    const Position offset = offset_of(i);
    return offset.m < room.m - first().m && offset.n < room.n - first().n;
  }

  [[nodiscard]] __device__ bool multiplies() const { return combination.multiplies(); }

  __device__ void add_c(float (&x)[kSize]) const {
    if (!combination.reads_c()) return;
    typename Chunk<T>::Words c;
    Chunk<T>::read(buffer_of_c, c);
#pragma unroll
    for (int i = 0; i < kSize; ++i) x[i] = combination.plus_c(x[i], Chunk<T>::widen(c, i));
  }

  template <int kSlot, class Op>
  __device__ void combine(float (&x)[kSize], Op op) const {
    using epilogue::Form;
    constexpr Form kForm = T::Arithmetic::form_of(kSlot);
    const epilogue::Input& input = params.extras.inputs[kSlot];
    const auto with = [&](auto value_of) {
#pragma unroll
      for (int i = 0; i < kSize; ++i) x[i] = op(x[i], value_of(i));
    };
    if constexpr (kForm == Form::kMatrix) {
      float values[kSize];
      load_matrix(input).widen(input, values);
      with([&](int i) { return values[i]; });
    } else if (PartVectors<T>::template runs_along_columns<kForm>(input)) {
      float column[2] = {};
      with([&](int i) {
        if (i % 4 < 2) column[i % 2] = __shfl_sync(~0U, vectors[kSlot][i % 2], i / 4 * 4 + threadIdx.x % 4);
        return column[i % 2];
      });
    } else {
      with([&](int i) { return vectors[kSlot][i / 2 % 2]; });
    }
  }

 private:
  static __device__ Position first() { return T::in_d(place_of_sum(threadIdx.x % kGroupThreads, 0)); }
  static constexpr Position offset_of(int i) { return T::in_d(place_of_sum(0, i)); }

  [[nodiscard]] __device__ epilogue::Loaded<kSize> load_matrix(const epilogue::Input& input) const {
    epilogue::Loaded<kSize> loaded;
    loaded.load(input, [&](int i) {
      const Position place = nearest_in_d(params, chunk.at + first() + offset_of(i));
      return chunk.batch * input.batch_stride + place.n * input.step_n + place.m;
    });
    return loaded;
  }
};

}  // namespace tilewright::wgmma
