// How a skinny kernel's team reads an operand from a stage. The strides are run-time values, so one
// kernel serves every layout and alignment. It reads vectors where those allow it.
#pragma once

#include "kernels/arch/compiler_hints.cuh"
#include "kernels/arch/ldmatrix.cuh"
#include "kernels/arch/memory.cuh"
#include "kernels/skinny/traits.cuh"
#include "kernels/transform/tf32_rounding.cuh"

namespace tilewright::skinny {

enum class Access { kElements, kVectorsAlongK, kVectorsAlongSide };

template <Access kAccess>
using AccessTag = std::integral_constant<Access, kAccess>;

// From an element in memory to what the instruction takes.
template <class Word, tw_type kType>
__device__ Word to_word(typename Element<kType>::Storage value, bool conjugated) {
  if constexpr (kType == TW_TF32) {
    const uint32_t bits = CheapestRounding::apply(__float_as_uint(value));
    return __builtin_bit_cast(Word, bits);
  } else if constexpr (std::is_same_v<Word, uint32_t>) {
    return static_cast<std::make_unsigned_t<decltype(value)>>(value);
  } else if constexpr (std::is_same_v<Word, int32_t>) {
    return value;
  } else if constexpr (kType == TW_CF32 || kType == TW_CF64) {
    return conjugated ? value.conjugate() : value;
  } else {
    return Element<kType>::widen(value);
  }
}

// For a thread whose tile has `kSide` rows of the operand. Rows beyond the block's tile repeat the
// last, and their results are not stored.
template <class T, tw_type kType, int kSide>
class ThreadReader {
  using Storage = typename Element<kType>::Storage;
  static constexpr int kBytes = sizeof(Storage);
  static constexpr int kAlongK = vector_length(T::kKernel.tile.k, kBytes);
  static constexpr int kAlongSide = vector_length(kSide, kBytes);

 public:
  using Word = typename T::Accumulator;
  static constexpr int kRows = kSide;
  static constexpr int kWords = T::kKernel.tile.k;  // Of a row.
  static constexpr bool kHasVectorsAlongSide = kAlongSide > 1;

  __device__ ThreadReader(const OperandLayout& layout, int team, int teams, int side,
                          bool conjugated)
      : layout_(layout), team_(team), teams_(teams), conjugated_(conjugated) {
#pragma unroll
    for (int i = 0; i < kRows; ++i) {
      const int row = min(first_row() + rows_to(i) - i % run(), (side - 1) & -run()) + i % run();
      rows_[i] = row * (layout.k_major ? layout.box.pitch : kBytes);
    }
  }

  // The threads take the rows in turn, a vector of them at a time if they lie side by side.
  [[nodiscard]] __device__ int first_row() const { return team_ * run(); }
  [[nodiscard]] __device__ int rows_to(int i) const {
    return run() == 1 ? i * teams_ : i / kAlongSide * kAlongSide * teams_ + i % kAlongSide;
  }

  [[nodiscard]] __device__ bool has_vectors_at(uint32_t start) const {
    return layout_.reads_vectors &&
           start % (kBytes * (layout_.k_major ? kAlongK : kAlongSide)) == 0;
  }

  // Elements k, k + apart, and so on. Vectors along k need them to be neighbours.
  template <Access kAccess, int kCount>
  __device__ void read(AccessTag<kAccess>, Word (&fragment)[kRows][kCount], uint32_t start, int k,
                       int apart) const {
    constexpr int kHigh = kAccess == Access::kVectorsAlongSide ? kAlongSide : 1;
    constexpr int kDeep = kAccess == Access::kVectorsAlongK ? kAlongK : 1;
    const bool k_major =
        kAccess == Access::kElements ? layout_.k_major : kAccess == Access::kVectorsAlongK;
    const int stride = k_major ? kBytes : layout_.box.pitch;
#pragma unroll
    for (int j = 0; j < kCount; j += kDeep) {
#pragma unroll
      for (int i = 0; i < kRows; i += kHigh) {
        const auto vector =
            read_shared<Storage, kHigh * kDeep>(rows_[i] + start + k * stride + j * apart * stride);
#pragma unroll
        for (int at = 0; at < kHigh * kDeep; ++at) {
          fragment[i + at % kHigh][j + at % kDeep] =
              to_word<Word, kType>(vector.values[at], conjugated_);
        }
      }
    }
  }

 private:
  [[nodiscard]] __device__ int run() const {
    return layout_.reads_vectors && !layout_.k_major ? kAlongSide : 1;
  }

  const OperandLayout& layout_;
  int team_;
  int teams_;
  bool conjugated_;
  uint32_t rows_[kRows];
};

// The same for a warp, in the fragments of mma. `kIsA` says whose order ldmatrix should give.
template <class T, tw_type kType, int kSide, bool kIsA>
class WarpReader {
  using Storage = typename Element<kType>::Storage;
  static constexpr int kBytes = sizeof(Storage);
  static constexpr int kInWord = kBytes < 4 ? 4 / kBytes : 1;
  static constexpr int kWordsApart = T::kGroupLanes * kInWord;  // A lane's, along k.
  static constexpr bool kHasMatrices = kBytes <= 4;

 public:
  using Word = std::conditional_t<kHasMatrices, uint32_t, typename T::Accumulator>;
  static constexpr int kRows = kSide / T::kGroups;  // Of a lane.
  static constexpr int kWords = T::kKernel.tile.k / kWordsApart;
  static constexpr bool kHasVectorsAlongSide = kBytes == 2;
  using Fragment = Word[kRows][kWords];

  __device__ WarpReader(const OperandLayout& layout, int team, int /*teams*/, int side,
                        bool conjugated)
      : layout_(layout), team_(team), side_(side), conjugated_(conjugated) {
    const int stride = layout.k_major ? layout.box.pitch : kBytes;
#pragma unroll
    for (int i = 0; i < kRows; i += kGroupsAtOnce) {
      const int first = team * kSide + rows_to(i + group_of(lane() / 8));
      const int row =
          layout.k_major ? min(first + lane() % 8, side - 1) : min(first, (side - 1) & -8);
      matrix_rows_[i / kGroupsAtOnce] = row * stride;
    }
  }

  [[nodiscard]] __device__ int first_row() const { return team_ * kSide + T::group(); }
  [[nodiscard]] __device__ int rows_to(int i) const { return i * T::kGroups; }

  [[nodiscard]] __device__ bool has_vectors_at(uint32_t start) const {
    return kHasMatrices ? layout_.reads_vectors && start % kVectorBytes == 0 : layout_.k_major;
  }

  // The tile's depth from `k` on. With an `end`, zeros stand for all that lies from there on.
  template <Access kAccess, class End = std::nullptr_t>
  __device__ void read(AccessTag<kAccess>, Fragment& fragment, uint32_t start, int k,
                       End end = nullptr) const {
    if constexpr (kHasMatrices && kAccess != Access::kElements) {
      read_matrices<kAccess == Access::kVectorsAlongSide>(fragment, start, k, end);
    } else {
      const bool k_major = kAccess == Access::kVectorsAlongK || layout_.k_major;
      gather(fragment, start, k_major ? kBytes : layout_.box.pitch, k, end);
    }
  }

 private:
  // One ldmatrix gives two words of each of one or two groups of rows.
  static constexpr int kGroupsAtOnce = kRows % 2 == 0 ? 2 : 1;
  static constexpr bool kRowsFirst = kIsA && kGroupsAtOnce == 2;
  static constexpr int group_of(int matrix) {
    return (kRowsFirst ? matrix : matrix / 2) % kGroupsAtOnce;
  }
  static constexpr int word_of(int matrix) { return (kRowsFirst ? matrix / 2 : matrix) % 2; }

  static __device__ int lane() { return static_cast<int>(threadIdx.x % 32); }

  template <bool kTransposed, class End>
  __device__ void read_matrices(Fragment& fragment, uint32_t start, int k, End end) const {
    constexpr bool kIsCut = !std::is_null_pointer_v<End>;
    const int stride = kTransposed ? layout_.box.pitch : kBytes;
    const int first = k + word_of(lane() / 8) * kWordsApart + (kTransposed ? lane() % 8 : 0);
#pragma unroll
    for (int word = 0; word < kWords; word += 2) {
      int at = first + word * kWordsApart;
      if constexpr (kIsCut) at = min(at, kTransposed ? end - 1 : (end - 1) & -kWordsApart);
#pragma unroll
      for (int i = 0; i < kRows; i += kGroupsAtOnce) {
        uint32_t words[4];
        load_matrices<kTransposed>(matrix_rows_[i / kGroupsAtOnce] + start + at * stride, words,
                                   2 * kGroupsAtOnce);
#pragma unroll
        for (int matrix = 0; matrix < 2 * kGroupsAtOnce; ++matrix) {
          uint32_t bits = words[matrix];
          if constexpr (kIsCut) {
            const int left =
                end - k - (word + word_of(matrix)) * kWordsApart - T::lane_in_group() * kInWord;
            bits &= __funnelshift_lc(~0U, 0, max(left, 0) * 8 * kBytes);
          }
          fragment[i + group_of(matrix)][word + word_of(matrix)] =
              RoundingOf<kType, CheapestRounding>::apply(bits);
        }
      }
    }
  }

  template <class End>
  __device__ void gather(Fragment& fragment, uint32_t start, int stride, int k, End end) const {
    const int first = k + T::lane_in_group() * kInWord;
    // Beside ldmatrix this is the rare path, so its rows' offsets should not occupy registers.
    const int row = kHasMatrices ? opaque(first_row()) : first_row();
    const int row_stride = layout_.k_major ? layout_.box.pitch : kBytes;
#pragma unroll
    for (int word = 0; word < kWords; ++word) {
#pragma unroll
      for (int i = 0; i < kRows; ++i) {
        const auto element = [&](int in_word) {
          const int offset = word * kWordsApart + in_word;
          if constexpr (!std::is_null_pointer_v<End>) {
            if (first + offset >= end) return Word{};
          }
          return to_word<Word, kType>(
              *in_shared<Storage>(min(row + rows_to(i), side_ - 1) * row_stride + start +
                                  first * stride + offset * stride),
              conjugated_);
        };
        fragment[i][word] = element(0);
        if constexpr (kInWord > 1) {
#pragma unroll
          for (int at = 1; at < kInWord; ++at) fragment[i][word] += element(at) << 8 * kBytes * at;
        }
      }
    }
  }

  const OperandLayout& layout_;
  int team_;
  int side_;
  bool conjugated_;
  uint32_t matrix_rows_[kRows / kGroupsAtOnce];  // Whose address the lane gives to ldmatrix.
};

}  // namespace tilewright::skinny
