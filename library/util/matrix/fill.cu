#include "tilewright/util/cuda_error.hpp"
#include "tilewright/util/fill.hpp"
#include "util/cuda/grid.cuh"
#include "util/matrix/elements.hpp"

namespace tilewright::util {
namespace {

// Output number `index` of the SplitMix64 generator, which needs none of the earlier ones.
__device__ uint64_t random_bits(uint64_t seed, uint64_t index) {
  uint64_t bits = seed + (index + 1) * 0x9e3779b97f4a7c15;
  bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
  return bits ^ (bits >> 31);
}

// In [0, 1).
__device__ double unit(uint64_t bits) { return static_cast<double>(bits >> 11) * 0x1p-53; }

// By the Box-Muller transform.
__device__ double normal(uint64_t bits) {
  return sqrt(-2 * log(1 - unit(bits))) * cospi(2 * unit(random_bits(bits, 0)));
}

__device__ double standard_form(Distribution::Kind kind, uint64_t bits, int64_t index,
                                const Place& at) {
  switch (kind) {
    case Distribution::Kind::kNormal: return normal(bits);
    case Distribution::Kind::kIdentity: return at.row == at.column ? 1 : 0;
    case Distribution::Kind::kSequential: return static_cast<double>(index);
    default: return unit(bits);
  }
}

__device__ double draw(const Distribution& from, uint64_t sequence, const Layout& layout,
                       const Place& at) {
  const int64_t index = packed_index(layout, at);
  const double scaled =
      from.scale * standard_form(from.kind, random_bits(sequence, index), index, at);
  const double value =
      from.shift + (from.kind == Distribution::Kind::kIntegers ? floor(scaled) : scaled);
  return from.step != 0 ? from.step * round(value / from.step) : value;
}

constexpr bool is_random(const Distribution& from) {
  return from.scale != 0 && from.kind != Distribution::Kind::kIdentity &&
         from.kind != Distribution::Kind::kSequential;
}

// A thread writes all the elements that share a byte. `groups` has an element for each such group.
__global__ void fill_elements(MatrixView matrix, Layout groups, Distribution from, uint64_t seed) {
  const Layout& layout = matrix.layout;
  const int64_t count = groups.rows * groups.columns * groups.batches;
  const int group = elements_per_byte(layout.type);
  const bool by_rows = layout.order == TW_ROW_MAJOR;
  const uint64_t sequence = random_bits(seed, 0);  // Near seeds give unrelated matrices.
  for (int64_t item = first_item(); item < count; item += item_stride()) {
    const Place first = place_of(groups, item);
    for (int i = 0; i < group; ++i) {
      const Place at{by_rows ? first.row : first.row * group + i,
                     by_rows ? first.column * group + i : first.column, first.batch};
      if (at.row == layout.rows || at.column == layout.columns) break;
      Value value{draw(from, sequence, layout, at), 0};
      if (is_complex(layout.type) && (is_random(from) || isnan(value.real))) {
        value.imag = draw(from, random_bits(seed, 1), layout, at);
      }
      store(matrix, at, value);
    }
  }
}

}  // namespace

void fill(const MatrixView& matrix, const Distribution& distribution, uint64_t seed,
          tw_stream stream) {
  Layout groups = matrix.layout;
  if (groups.bytes() == 0) return;
  (groups.order == TW_ROW_MAJOR ? groups.columns : groups.rows) =
      divide_up(groups.line_length(), elements_per_byte(groups.type));
  if (groups.batch_stride == 0 && !matrix.indirect) groups.batches = 1;
  const unsigned blocks = blocks_for(groups.rows * groups.columns * groups.batches);
  fill_elements<<<blocks, kThreads, 0, stream>>>(matrix, groups, distribution, seed);
  check_cuda(cudaGetLastError(), "fill");
}

}  // namespace tilewright::util
