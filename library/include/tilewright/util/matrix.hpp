/** @file
 * Batches of matrices whose element type is chosen at run time.
 */
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "tilewright/tilewright.hpp"
#include "tilewright/util/device_memory.hpp"
#include "tilewright/util/types.hpp"

namespace tilewright::util {

/** The shape of a batch of matrices, and where each element lies. Distances are in elements.
 *
 * Elements that share a byte fill it from its low bits, and their lines start on whole bytes.
 */
struct Layout {
  tw_type type = TW_F32;            /**< The type of the elements. */
  int64_t rows = 0;                 /**< Rows of each matrix. */
  int64_t columns = 0;              /**< Columns of each matrix. */
  tw_order order = TW_COLUMN_MAJOR; /**< Whether columns or rows are contiguous. */
  int64_t ld = 0;                   /**< From one column (row) to the next; 0: packed. */
  int64_t batches = 1;              /**< The number of matrices. */
  int64_t batch_stride = 0;         /**< From one matrix to the next; 0: they are all one. */

  /** The elements of one contiguous column (row, if row-major). */
  [[nodiscard]] constexpr int64_t line_length() const {
    return order == TW_ROW_MAJOR ? columns : rows;
  }

  /** The contiguous columns (rows, if row-major) of one matrix. */
  [[nodiscard]] constexpr int64_t line_count() const {
    return order == TW_ROW_MAJOR ? rows : columns;
  }

  /** `ld`, with its default worked out. */
  [[nodiscard]] constexpr int64_t line_stride() const {
    const int unit = elements_per_byte(type);
    return ld != 0 ? ld : line_length() + (-line_length() & (unit - 1));
  }

  /** The distance from the first element to this one. */
  [[nodiscard]] constexpr int64_t offset(int64_t row, int64_t column, int64_t batch = 0) const {
    return batch * batch_stride +
           (order == TW_ROW_MAJOR ? row * line_stride() + column : column * line_stride() + row);
  }

  /** The size of an element. Throws unless that is a whole number of bytes. */
  [[nodiscard]] int64_t element_bytes() const;

  /** The bytes that this many elements take, rounded up. Throws if that overflows. */
  [[nodiscard]] int64_t bytes_of(int64_t elements) const;

  /** Bytes from the first element to the end of the last.
   *
   * Throws if a size is negative or overflows, if `ld` is shorter than a line, or if a line would
   * start within a byte.
   */
  [[nodiscard]] size_t bytes() const;
};

/** The order in which op(X) lies, if X lies in `order`. */
constexpr tw_order order_of(tw_op op, tw_order order) {
  const bool kept = op == TW_OP_N || op == TW_OP_CONJUGATE;
  return kept == (order == TW_COLUMN_MAJOR) ? TW_COLUMN_MAJOR : TW_ROW_MAJOR;
}

/** Matrices in device memory that something else owns. */
struct MatrixView {
  void* data = nullptr;    /**< The first element. */
  Layout layout;           /**< Where the others are. */
  bool conjugated = false; /**< Elements are read and written as their conjugates. */
  bool indirect = false; /**< `data` is an array, on the device, of each matrix's first element. */

  /** The view as A, B or C of a product. */
  [[nodiscard]] tw_const_matrix input() const {
    return {data, layout.type, layout.ld, layout.batch_stride};
  }

  /** The view as D of a product. */
  [[nodiscard]] tw_matrix output() const {
    return {data, layout.type, layout.ld, layout.batch_stride};
  }

  /** The `rows` x `columns` part of each matrix that starts at (`row`, `column`).
   *
   * It must start on a whole byte, and the view must not be indirect.
   */
  [[nodiscard]] MatrixView block(int64_t row, int64_t column, int64_t rows, int64_t columns) const;

  /** `count` of the matrices, from number `first` on. */
  [[nodiscard]] MatrixView batches(int64_t first, int64_t count = 1) const;
};

/** The address of each matrix, as an array on the device, for TW_BATCH_POINTERS. */
device_memory::allocation<void*> pointers_to(const MatrixView& matrices);

/** Room that a DeviceMatrix leaves round its elements. */
struct Margins {
  size_t offset = 0;      /**< Elements before the first, to misalign it; whole bytes. */
  size_t guard_bytes = 0; /**< Bytes on either side; a multiple of 256 keeps the alignment. */
};

/** A view that owns its memory, which is uninitialised and, margins apart, exactly large enough. */
class DeviceMatrix : public MatrixView {
 public:
  /** Allocates on the current device. */
  explicit DeviceMatrix(const Layout& shape, const Margins& margins = {});

  /** All of its memory: elements, padding, gaps between batches and margins. */
  [[nodiscard]] const device_memory::allocation<std::byte>& storage() const { return storage_; }

 private:
  device_memory::allocation<std::byte> storage_;
};

/** A batch of matrices on the host, as doubles, which hold every element type exactly. */
struct HostMatrix {
  int64_t rows = 0;           /**< Rows of each matrix. */
  int64_t columns = 0;        /**< Columns of each matrix. */
  int64_t batches = 1;        /**< The number of matrices. */
  std::vector<double> values; /**< Packed and column-major, one matrix after another. */
  tw_type type = TW_F64;      /**< The type that they stand for, which download() sets. */
  std::vector<double> imag{}; /**< The imaginary part of each of `values`; empty if real. */

  /** One element, or its real part. Throws if there is none there. */
  [[nodiscard]] double at(int64_t row, int64_t column, int64_t batch = 0) const;

  /** The same, to be written. */
  [[nodiscard]] double& at(int64_t row, int64_t column, int64_t batch = 0);

  /** The imaginary part of one element; 0 in a real matrix. */
  [[nodiscard]] double imag_at(int64_t row, int64_t column, int64_t batch = 0) const;

  /** Sets one element. An imaginary part other than 0 makes the matrix complex. */
  void set(int64_t row, int64_t column, int64_t batch, double real, double imaginary);
};

/** Copies the elements to the host, on the default stream. */
HostMatrix download(const MatrixView& from);

/** Rounds `from`, of the same shape, into `to`, on the default stream. Padding is kept.
 *
 * Imaginary parts need a complex type.
 */
void upload(const MatrixView& to, const HostMatrix& from);

/** Matrices with a copy on the device and a copy on the host. Both start as zeros.
 *
 * Nothing is copied until it is asked for, and then on the default stream.
 */
class MirroredMatrix {
 public:
  /** Allocates on the current device and on the host. */
  explicit MirroredMatrix(const Layout& shape, const Margins& margins = {});

  /** The copy on the device. */
  [[nodiscard]] const DeviceMatrix& device() const { return device_; }

  /** The copy on the host. */
  [[nodiscard]] const HostMatrix& host() const { return host_; }

  /** The same, to be written. */
  [[nodiscard]] HostMatrix& host() { return host_; }

  /** Overwrites the host's copy with the device's. */
  void sync_host() { host_ = download(device_); }

  /** Rounds the host's copy to the element type, and overwrites the device's with it. */
  void sync_device();

 private:
  DeviceMatrix device_;
  HostMatrix host_;
};

/** The matrices of a product, with its ops, its batching and every default worked out. */
struct Operands {
  MatrixView a; /**< op(A), m x k. */
  MatrixView b; /**< op(B), k x n. */
  MatrixView c; /**< m x n. */
  MatrixView d; /**< m x n. */
};

/** The matrices that `args` describes. Its pointers may be null, to learn what to allocate.
 *
 * With groups, the weights have a batch for each.
 */
Operands operands_of(const tw_gemm_args& args);

}  // namespace tilewright::util
