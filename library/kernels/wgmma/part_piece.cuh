// A thread's sums of a tile, as the piece that an epilogue is applied to. Going through them chunk
// by chunk would be less code, but a switch takes as long as a step of a whole chunk.
#pragma once

#include "kernels/wgmma/part_vectors.cuh"

namespace tilewright::wgmma {

// epilogue/standard.cuh says what a piece is. Its elements are in the order of the chunks.
template <class T, class AddC>
class PartPiece {
 public:
  static constexpr int kGrain = T::kChunkSums;
  static constexpr int kSize = T::kChunks * kGrain;

  // `room` is that of what is stored, from the part's corner on.
  __device__ PartPiece(const FusedParams& params, const PartVectors<T>& vectors, Corner part,
                       Position room, ChunkSet stored, bool multiplies, AddC add_c)
      : params_(params),
        vectors_(vectors),
        part_(part),
        room_(room),
        multiplies_(multiplies),
        add_c_(add_c) {
    if (stored.first == 0 && stored.stride == 1) return;
    stored_ = 0;
#pragma unroll 1
    for (; stored.first < T::kChunks; stored.first += stored.stride) {
      stored_ |= ChunkBits{1} << stored.first;
    }
  }

  [[nodiscard]] __device__ bool uses(int first) const {
    const Position chunk = T::place_of_chunk(first / kGrain);
    return (stored_ >> first / kGrain & 1) != 0 && chunk.m < room_.m && chunk.n < room_.n;
  }

  [[nodiscard]] __device__ bool inside(int i) const {
    const Position offset = T::in_d(offset_of(i));
    const Position left = T::in_d({room_.m - own().m, room_.n - own().n});
    int columns = offset.m < left.m ? left.n : 0;
    pin(columns);  // Or the compiler gathers the answers into vectors of bits, and spills.
    return offset.n < columns;
  }

  [[nodiscard]] __device__ bool multiplies() const { return multiplies_; }

  __device__ void add_c(float (&x)[kSize]) const { add_c_(x); }

  template <int kSlot, int kCount, class Op>
  __device__ __forceinline__ void combine(float (&x)[kCount], Op op, int first = 0) const {
    using epilogue::Form;
    constexpr Form kForm = T::Arithmetic::form_of(kSlot);
    const epilogue::Input& input = params_.extras.inputs[kSlot];
    const auto with = [&](auto value_of) {
#pragma unroll
      for (int i = 0; i < kCount; ++i) x[i] = op(x[i], value_of(first + i));
    };
    if constexpr (kForm == Form::kMatrix) {
      float values[kCount];
      load_matrix<kCount>(input, first).widen(input, values);
      with([&](int i) { return values[i - first]; });
    } else {
      float held[PartVectors<T>::kHeld];
      vectors_[kSlot].widen(input, held);
      if (PartVectors<T>::template runs_along_columns<kForm>(input)) {
        float column[2] = {};
        with([&](int i) {
          const int eighth = i % kInSlab / 4;
          if (i % 4 < 2) {
            column[i % 2] =
                __shfl_sync(~0U, held[eighth / 8 * 2 + i % 2], eighth % 8 * 4 + thread_ % 4);
          }
          return column[i % 2];
        });
      } else {
        with([&](int i) { return held[kForm == Form::kScalar ? 0 : i / kInSlab * 2 + i / 2 % 2]; });
      }
    }
  }

 private:
  using ChunkBits = std::conditional_t<(T::kChunks > 32), uint64_t, uint32_t>;
  static constexpr int kInSlab = kSize / T::kResultSlabs;

  [[nodiscard]] __device__ Position own() const { return T::in_d(place_of_sum(thread_, 0)); }

  static constexpr Position offset_of(int i) {
    return T::place_of_chunk(i / kGrain) + T::in_d(place_of_sum(0, i % kGrain));
  }

  template <int kCount>
  __device__ epilogue::Loaded<kCount> load_matrix(const epilogue::Input& input, int first) const {
    epilogue::Loaded<kCount> loaded;
    loaded.load(input, [&](int i) {
      const Position place = nearest_in_d(params_, part_.at + own() + offset_of(first + i));
      return part_.batch * input.batch_stride + place.n * input.step_n + place.m;
    });
    return loaded;
  }

  const FusedParams& params_;
  const PartVectors<T>& vectors_;
  Corner part_;
  Position room_;
  bool multiplies_;
  AddC add_c_;
  ChunkBits stored_ = ~ChunkBits{0};
  int thread_ = static_cast<int>(this_thread() % kGroupThreads);
};

}  // namespace tilewright::wgmma
