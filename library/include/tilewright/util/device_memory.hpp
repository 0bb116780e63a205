/** @file
 * Device memory, counted in elements. Copies run on the default stream; failures throw an Error.
 */
#pragma once

#include <algorithm>
#include <cstddef>
#include <iterator>
#include <memory>
#include <utility>
#include <vector>

#include "tilewright/tilewright.hpp"

namespace tilewright::util::device_memory {

/** Which way a copy goes. */
enum class Direction {
  kHostToHost,    /**< Within the host; needs no GPU. */
  kToDevice,      /**< From the host to the device. */
  kToHost,        /**< From the device to the host. */
  kDeviceToDevice /**< Within the device. */
};

/** @cond */
namespace detail {
void* allocate(size_t count, size_t element_bytes);
void copy(void* to, const void* from, size_t count, size_t element_bytes, Direction direction);
struct Deleter {
  void operator()(void* data) const noexcept;
};
}  // namespace detail
/** @endcond */

/** Room for `count` elements, or null for none. A size that overflows is refused. */
template <class T>
[[nodiscard]] T* allocate(size_t count = 1) {
  return static_cast<T*>(detail::allocate(count, sizeof(T)));
}

/** Frees what allocate() returned. */
void free(void* data);

/** Copies `count` elements. */
template <class T>
void copy(T* to, const T* from, size_t count, Direction direction) {
  detail::copy(static_cast<void*>(to), static_cast<const void*>(from), count, sizeof(T), direction);
}

/** Copies `count` elements from the host to the device. */
template <class T>
void copy_to_device(T* to, const T* from, size_t count = 1) {
  copy(to, from, count, Direction::kToDevice);
}

/** Copies `count` elements from the device to the host. */
template <class T>
void copy_to_host(T* to, const T* from, size_t count = 1) {
  copy(to, from, count, Direction::kToHost);
}

/** Copies `count` elements within the device. */
template <class T>
void copy_device_to_device(T* to, const T* from, size_t count = 1) {
  copy(to, from, count, Direction::kDeviceToDevice);
}

/** Copies `count` elements within the host. */
template <class T>
void copy_host_to_host(T* to, const T* from, size_t count = 1) {
  copy(to, from, count, Direction::kHostToHost);
}

/** Overwrites a range on the host, which need not be contiguous, with elements of the device. */
template <class Iterator, class T>
void insert_to_host(Iterator begin, Iterator end, const T* from) {
  std::vector<T> staged(static_cast<size_t>(std::distance(begin, end)));
  copy_to_host(staged.data(), from, staged.size());
  std::copy(staged.begin(), staged.end(), begin);
}

/** Copies a range on the host, which need not be contiguous, to the device. */
template <class T, class Iterator>
void insert_to_device(T* to, Iterator begin, Iterator end) {
  const std::vector<T> staged(begin, end);
  copy_to_device(to, staged.data(), staged.size());
}

/** Owns uninitialised device memory. It can be moved, but not copied. */
template <class T>
class allocation {  // NOLINT(readability-identifier-naming): the name that CUTLASS's users know.
 public:
  /** Holds `count` elements. */
  explicit allocation(size_t count = 0) { reset(count); }

  /** Takes the memory of `other`, which is left empty. */
  allocation(allocation&& other) noexcept { *this = std::move(other); }

  /** Frees this memory and takes that of `other`, which is left empty. */
  allocation& operator=(allocation&& other) noexcept {
    data_ = std::move(other.data_);
    size_ = std::exchange(other.size_, 0);
    capacity_ = std::exchange(other.capacity_, 0);
    return *this;
  }

  /** Frees the memory, then allocates exactly `count` elements. */
  void reset(size_t count = 0) {
    data_.reset();
    size_ = capacity_ = 0;
    data_.reset(allocate<T>(count));
    size_ = capacity_ = count;
  }

  /** Sets the size. Beyond the capacity it allocates anew, and the contents are lost. */
  void resize(size_t count) {
    if (count > capacity_) reset(count);
    size_ = count;
  }

  /** The first element; null if the capacity is 0. */
  [[nodiscard]] T* get() const { return data_.get(); }

  /** The elements in use. */
  [[nodiscard]] size_t size() const { return size_; }

  /** The elements allocated. */
  [[nodiscard]] size_t capacity() const { return capacity_; }

  /** The bytes in use. */
  [[nodiscard]] size_t bytes() const { return size_ * sizeof(T); }

 private:
  std::unique_ptr<T, detail::Deleter> data_;
  size_t size_ = 0;
  size_t capacity_ = 0;
};

}  // namespace tilewright::util::device_memory
