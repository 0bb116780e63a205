/** @file
 * Catches a kernel that leaves elements of D unwritten, or writes anything else.
 */
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include "tilewright/util/matrix.hpp"

namespace tilewright::util {

/** What poison() leaves in an element of whole bytes: NaN, or an integer made of guard bytes. */
double poison_of(tw_type type);

/** Queues a fill of the elements with poison, and of padding, gaps and margins with guard bytes. */
void poison(const DeviceMatrix& matrix, tw_stream stream = nullptr);

/** The first guard byte changed since poison(), as bytes from `matrix.data`; may be negative.
 *
 * It waits for the stream and **erases the elements**, so compare them first.
 */
std::optional<int64_t> find_stray_write(const DeviceMatrix& matrix, tw_stream stream = nullptr);

/** Device memory that holds a view and its guard bytes, for a caller that reuses one allocation. */
struct Region {
  std::byte* begin = nullptr; /**< The first byte. */
  size_t bytes = 0;           /**< The number of bytes. */
};

/** As poison() above; the guard bytes are all those of `region` that hold no element. */
void poison(const MatrixView& matrix, const Region& region, tw_stream stream = nullptr);

/** As find_stray_write() above, within `region`. */
std::optional<int64_t> find_stray_write(const MatrixView& matrix, const Region& region,
                                        tw_stream stream = nullptr);

}  // namespace tilewright::util
