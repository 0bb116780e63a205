// Device memory for one matrix, kept from case to case.
#pragma once

#include "tilewright/util/guard.hpp"

namespace tilewright::test {

class Buffer {
 public:
  // `offset` is as in Storage. Without a margin, the allocation has exactly the needed size.
  util::MatrixView place(const util::Layout& layout, int64_t offset, size_t margin);

  // The same for what is only read, with every byte set so that floats are NaN.
  util::MatrixView place_input(const util::Layout& layout, int64_t offset, bool tight,
                               tw_stream stream);

  // Queues a copy of `bytes` from the host, as an input, and returns their place.
  void* hold(const void* from, size_t bytes, bool tight, tw_stream stream);

  // The matrix and its margins.
  [[nodiscard]] const util::Region& used() const { return used_; }

 private:
  util::device_memory::allocation<std::byte> memory_;
  util::Region used_;
};

}  // namespace tilewright::test
