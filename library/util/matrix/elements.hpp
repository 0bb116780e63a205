// Elements whose type is known only at run time: their places, and their values as doubles.
#pragma once

#include <cstdint>

#include "tilewright/util/matrix.hpp"
#include "util/matrix/encoding.hpp"

namespace tilewright::util {

struct Place {
  int64_t row, column, batch;
};

// Items follow the order of memory, so that neighbouring threads touch neighbours.
constexpr Place place_of(const Layout& layout, int64_t item) {
  const int64_t along = item % layout.line_length();
  const int64_t line = item / layout.line_length() % layout.line_count();
  const int64_t batch = item / layout.line_length() / layout.line_count();
  return layout.order == TW_ROW_MAJOR ? Place{line, along, batch} : Place{along, line, batch};
}

// Where it stands in HostMatrix::values, for a Layout or a HostMatrix.
template <class Matrix>
constexpr int64_t packed_index(const Matrix& matrix, const Place& at) {
  return (at.batch * matrix.columns + at.column) * matrix.rows + at.row;
}

struct Value {
  double real, imag;
};

// The word that holds number `index`.
__host__ __device__ inline Bits load_word(int bits, const void* data, int64_t index) {
  if (bits == 64) return static_cast<const uint64_t*>(data)[index];
  if (bits == 32) return static_cast<const uint32_t*>(data)[index];
  if (bits == 16) return static_cast<const uint16_t*>(data)[index];
  return static_cast<const uint8_t*>(data)[index * bits >> 3];
}

__host__ __device__ inline double load_real(tw_type type, const void* data, int64_t index) {
  return decode(type, load_word(bits_of(type), data, index), index);
}

// Only one thread may write the elements that share a byte.
__host__ __device__ inline void store_real(tw_type type, void* data, int64_t index, double value) {
  const Bits word = encode(type, value);
  const int bits = bits_of(type);
  switch (bits) {
    case 64: static_cast<uint64_t*>(data)[index] = word; return;
    case 32: static_cast<uint32_t*>(data)[index] = static_cast<uint32_t>(word); return;
    case 16: static_cast<uint16_t*>(data)[index] = static_cast<uint16_t>(word); return;
    case 8: static_cast<uint8_t*>(data)[index] = static_cast<uint8_t>(word); return;
    default: break;
  }
  uint8_t& byte = static_cast<uint8_t*>(data)[index * bits >> 3];
  const auto shift = static_cast<int>(index * bits & 7);
  const unsigned mask = ((1U << bits) - 1) << shift;
  byte = static_cast<uint8_t>((byte & ~mask) | (word << shift & mask));
}

// The first element of one of the matrices.
__host__ __device__ inline void* start_of(const MatrixView& matrix, int64_t batch) {
  if (matrix.indirect) return static_cast<void* const*>(matrix.data)[batch];
  return static_cast<char*>(matrix.data) +
         batch * matrix.layout.batch_stride * bits_of(matrix.layout.type) / 8;
}

__host__ __device__ inline Value load(const MatrixView& matrix, const Place& at) {
  const tw_type type = matrix.layout.type;
  const void* start = start_of(matrix, at.batch);
  const int64_t index = matrix.layout.offset(at.row, at.column);
  if (!is_complex(type)) return {load_real(type, start, index), 0};
  const double imag = load_real(part_of(type), start, 2 * index + 1);
  return {load_real(part_of(type), start, 2 * index), matrix.conjugated ? -imag : imag};
}

__host__ __device__ inline void store(const MatrixView& matrix, const Place& at,
                                      const Value& value) {
  const tw_type type = matrix.layout.type;
  void* start = start_of(matrix, at.batch);
  const int64_t index = matrix.layout.offset(at.row, at.column);
  if (!is_complex(type)) return store_real(type, start, index, value.real);
  store_real(part_of(type), start, 2 * index, value.real);
  store_real(part_of(type), start, 2 * index + 1, matrix.conjugated ? -value.imag : value.imag);
}

// Of a host matrix, by its place in `values`.
inline Value value_at(const HostMatrix& matrix, size_t index) {
  return {matrix.values[index], matrix.imag.empty() ? 0 : matrix.imag[index]};
}

}  // namespace tilewright::util
