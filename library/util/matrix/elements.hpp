// Elements whose type is known only at run time, read and written as doubles.
#pragma once

#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp8.h>

#include <cmath>
#include <cstdint>
#include <cstring>

#include "tilewright/util/matrix.hpp"
#include "util/matrix/places.hpp"

namespace tilewright::util {

// A real element, or one part of a complex one, in the low bits.
using Bits = uint64_t;

struct Value {
  double real, imag;
};

template <class To, class From>
__host__ __device__ To reinterpreted(From from) {
  To to{};
  std::memcpy(static_cast<void*>(&to), &from,
              sizeof(To) < sizeof(From) ? sizeof(To) : sizeof(From));
  return to;
}

// The word that holds number `index`.
__host__ __device__ inline Bits load_word(int bits, const void* data, int64_t index) {
  if (bits == 64) return static_cast<const uint64_t*>(data)[index];
  if (bits == 32) return static_cast<const uint32_t*>(data)[index];
  if (bits == 16) return static_cast<const uint16_t*>(data)[index];
  return static_cast<const uint8_t*>(data)[index * bits >> 3];
}

// The value of number `index`, of a real type, from the word that holds it.
__host__ __device__ inline double decode(tw_type type, Bits word, int64_t index) {
  const auto byte = static_cast<uint8_t>(word);
  const int nibble = byte >> (index & 1) * 4 & 15;
  switch (type) {
    case TW_F64: return reinterpreted<double>(word);
    case TW_F16: return __half2float(reinterpreted<__half>(word));
    case TW_BF16: return __bfloat162float(reinterpreted<__nv_bfloat16>(word));
    case TW_E4M3: return __half2float(__nv_cvt_fp8_to_halfraw(byte, __NV_E4M3));
    case TW_E5M2: return __half2float(__nv_cvt_fp8_to_halfraw(byte, __NV_E5M2));
    case TW_S32: return static_cast<int32_t>(word);
    case TW_S8: return static_cast<int8_t>(word);
    case TW_U8: return byte;
    case TW_S4: return nibble < 8 ? nibble : nibble - 16;
    case TW_U4: return nibble;
    case TW_B1: return byte >> (index & 7) & 1;
    default: return reinterpreted<float>(word);
  }
}

// As rounded() says. An integer's sign fills the bits above its own.
__host__ __device__ inline Bits encode(tw_type type, double value) {
  switch (type) {
    case TW_F64: return reinterpreted<Bits>(value);
    case TW_F32:
    case TW_TF32: return reinterpreted<Bits>(static_cast<float>(value));
    case TW_F16: return reinterpreted<Bits>(__double2half(value));
    case TW_BF16: return reinterpreted<Bits>(__double2bfloat16(value));
    case TW_E4M3: return __nv_cvt_double_to_fp8(value, __NV_SATFINITE, __NV_E4M3);
    case TW_E5M2: return __nv_cvt_double_to_fp8(value, __NV_NOSAT, __NV_E5M2);
    default: break;
  }
  const Range range = range_of(type);
  if (std::isnan(value)) return 0;
  return static_cast<int64_t>(rint(fmin(fmax(value, range.least), range.most)));
}

__host__ __device__ inline double round_to(tw_type type, double value) {
  return decode(part_of(type), encode(part_of(type), value), 0);
}

// The nearest number with 10 bits of fraction; of two, the one further from zero.
__host__ __device__ inline double round_to_tf32(double value) {
  const auto bits = reinterpreted<uint32_t>(static_cast<float>(value));
  if (std::isnan(value)) return value;
  return reinterpreted<float>((bits + 0x1000) & ~0x1fffU);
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
