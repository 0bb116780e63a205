#include <cmath>
#include <cstring>

#include "tilewright/util/cuda_error.hpp"
#include "tilewright/util/fill.hpp"
#include "tilewright/util/guard.hpp"
#include "util/cuda/findings.hpp"
#include "util/cuda/grid.cuh"
#include "util/matrix/checks.hpp"
#include "util/matrix/elements.hpp"

namespace tilewright::util {
namespace {

// Repeated, it is an ordinary number in every type, so that fill() can write it.
constexpr unsigned char kGuardByte = 0xa5;

// From the first changed byte to the end of the region, so that 0 means none.
__device__ unsigned long long furthest_change;

__global__ void find_changed(const unsigned char* bytes, int64_t count) {
  for (int64_t item = first_item(); item < count; item += item_stride()) {
    if (bytes[item] != kGuardByte) {
      atomicMax(&furthest_change, static_cast<unsigned long long>(count - item));
      return;
    }
  }
}

double guard_value(tw_type type) {
  alignas(double) unsigned char bytes[sizeof(double)];
  std::memset(bytes, kGuardByte, sizeof(bytes));
  return load_real(type, bytes, 0);
}

// The bytes that hold the elements, as real numbers of whole bytes.
MatrixView as_plain_numbers(MatrixView matrix) {
  Layout& layout = matrix.layout;
  const tw_type plain = elements_per_byte(layout.type) > 1 ? TW_U8 : part_of(layout.type);
  const auto count = [&](int64_t elements) {
    return layout.bytes_of(elements) * 8 / bits_of(plain);
  };
  layout.ld = count(layout.line_stride());
  layout.batch_stride = count(layout.batch_stride);
  (layout.order == TW_ROW_MAJOR ? layout.columns : layout.rows) = count(layout.line_length());
  layout.type = plain;
  return matrix;
}

Region region_of(const DeviceMatrix& matrix) {
  return {matrix.storage().get(), matrix.storage().bytes()};
}

}  // namespace

double poison_of(tw_type type) { return is_integer(type) ? guard_value(type) : NAN; }

void poison(const MatrixView& matrix, const Region& region, tw_stream stream) {
  if (region.bytes == 0) return;
  check_cuda(cudaMemsetAsync(region.begin, kGuardByte, region.bytes, stream), "cudaMemsetAsync");
  if (!is_integer(matrix.layout.type)) fill(matrix, Distribution::constant(NAN), 0, stream);
}

std::optional<int64_t> find_stray_write(const MatrixView& matrix, const Region& region,
                                        tw_stream stream) {
  require(!matrix.indirect, "a stray write has no place in a view through an array of pointers");
  if (region.bytes == 0) return std::nullopt;
  const MatrixView numbers = as_plain_numbers(matrix);
  fill(numbers, Distribution::constant(guard_value(numbers.layout.type)), 0, stream);

  const auto count = static_cast<int64_t>(region.bytes);
  const auto launch = [&] {
    find_changed<<<blocks_for(count), kThreads, 0, stream>>>(
        reinterpret_cast<const unsigned char*>(region.begin), count);
  };
  const size_t from_end = gather("find_stray_write", &furthest_change, 1, stream, launch).front();
  if (from_end == 0) return std::nullopt;
  return region.begin + (region.bytes - from_end) - static_cast<std::byte*>(matrix.data);
}

void poison(const DeviceMatrix& matrix, tw_stream stream) {
  poison(matrix, region_of(matrix), stream);
}

std::optional<int64_t> find_stray_write(const DeviceMatrix& matrix, tw_stream stream) {
  return find_stray_write(matrix, region_of(matrix), stream);
}

}  // namespace tilewright::util
