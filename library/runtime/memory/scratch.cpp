#include "runtime/memory/scratch.hpp"

#include "runtime/memory/capture.hpp"
#include "runtime/memory/pool.hpp"
#include "runtime/support/error.hpp"

namespace tilewright {
namespace {

void* from_allocator(size_t bytes, const Resources& resources) {
  void* data = resources.allocate(resources.context, bytes);
  if (!data) fail(TW_OUT_OF_MEMORY, "allocator.allocate gave null for ", bytes, " bytes");
  require(reinterpret_cast<uintptr_t>(data) % kScratchAlignment == 0,
          "allocator.allocate gave memory that is not aligned to ", kScratchAlignment, " bytes");
  return data;
}

}  // namespace

Scratch::Scratch(size_t bytes, const Resources& resources, const Device& device)
    : data_(resources.workspace), stream_(resources.stream) {
  if (bytes == 0 || resources.scratch_limit) return;
  if (resources.allocate) {
    data_ = from_allocator(bytes, resources);
    return;
  }
  relaxed_.emplace();
  data_ = is_capturing(stream_) ? of_graph_.emplace(bytes, stream_, device).data()
                                : allocate_for_stream(bytes, stream_, device);
}

Scratch::~Scratch() {
  if (relaxed_ && !of_graph_) cudaFreeAsync(data_, stream_);
}

}  // namespace tilewright

using namespace tilewright;

tw_status tw_release_scratch() {
  return at_api_boundary([] {
    free_scratch_of_ended_graphs();
    trim_pools();
  });
}

tw_status tw_graph_retain(tw_stream stream, void (*release)(void*), void* context) {
  return at_api_boundary([&] {
    require(release != nullptr, "release is null");
    require(is_capturing(stream), "stream is not capturing a graph");
    Capture(stream).retain(release, context);
  });
}
