#include "testbed/buffer.hpp"

#include <algorithm>

#include "tilewright/util/cuda_error.hpp"

namespace tilewright::test {
namespace {

constexpr size_t kInputMargin = 4096;
constexpr size_t kLeastCapacity = size_t{4} << 20;  // Few cases need more, so few reallocate.
constexpr int kNanByte = 0xff;                      // Repeated, it is NaN in every float.

}  // namespace

util::MatrixView Buffer::place(const util::Layout& layout, int64_t offset, size_t margin) {
  const size_t before = margin + static_cast<size_t>(offset * layout.bytes_of(1));
  const size_t bytes = before + layout.bytes() + margin;
  if (margin == 0) {
    memory_.reset(bytes);
  } else {
    memory_.resize(std::max(bytes, kLeastCapacity));
  }
  used_ = {memory_.get(), bytes};
  return {memory_.get() + before, layout};
}

util::MatrixView Buffer::place_input(const util::Layout& layout, int64_t offset, bool tight,
                                     tw_stream stream) {
  const util::MatrixView view = place(layout, offset, tight ? 0 : kInputMargin);
  util::check_cuda(cudaMemsetAsync(used_.begin, kNanByte, used_.bytes, stream), "cudaMemsetAsync");
  return view;
}

void* Buffer::hold(const void* from, size_t bytes, bool tight, tw_stream stream) {
  void* data = place_input({TW_U8, static_cast<int64_t>(bytes), 1}, 0, tight, stream).data;
  util::check_cuda(cudaMemcpyAsync(data, from, bytes, cudaMemcpyHostToDevice, stream),
                   "cudaMemcpyAsync");
  return data;
}

}  // namespace tilewright::test
