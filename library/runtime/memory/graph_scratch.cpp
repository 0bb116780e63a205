#include "runtime/memory/graph_scratch.hpp"

#include <algorithm>
#include <atomic>
#include <map>
#include <memory>
#include <mutex>
#include <ranges>
#include <utility>
#include <vector>

#include "runtime/launch/driver.hpp"
#include "runtime/memory/capture.hpp"
#include "runtime/memory/pool.hpp"
#include "runtime/support/singleton.hpp"

namespace tilewright {

struct GraphBlock {
  std::unique_ptr<void, decltype(&cudaFree)> memory;
  size_t bytes;
  cudaGraphNode_t last_use = nullptr;  // Null while a call holds it.
  std::atomic<bool> graph_has_ended = false;
};

namespace {

struct GraphBlocks {
  std::mutex mutex;
  std::multimap<std::pair<uint64_t, int>, std::unique_ptr<GraphBlock>> by_capture_and_device;
};

std::atomic<bool> any_graph_has_ended = false;

// It takes no lock, because a thread that holds ours may be waiting for CUDA.
void note_end_of_graph(void* block) {
  static_cast<GraphBlock*>(block)->graph_has_ended = true;
  any_graph_has_ended = true;
}

}  // namespace

GraphScratch::GraphScratch(size_t bytes, cudaStream_t stream, const Device& device)
    : stream_(stream) {
  const Capture capture(stream);
  auto& [mutex, blocks] = singleton<GraphBlocks>();
  const std::scoped_lock lock(mutex);
  const auto [first, last] = blocks.equal_range({capture.id(), device.ordinal});

  std::vector<GraphBlock*> large_enough;
  std::vector<cudaGraphNode_t> last_uses;
  size_t outgrown = 0;
  for (const auto& [key, block] : std::ranges::subrange(first, last)) {
    if (block->bytes < bytes) {
      outgrown = std::max(outgrown, block->bytes);
    } else if (block->last_use) {
      large_enough.push_back(block.get());
      last_uses.push_back(block->last_use);
    }
  }
  if (cudaGraphNode_t earlier = capture.find_ancestor(last_uses)) {
    block_ = *std::ranges::find(large_enough, earlier, &GraphBlock::last_use);
    block_->last_use = nullptr;
    return;
  }

  // Blocks at least double, so calls that need more and more do not each add one.
  bytes = std::max(bytes, std::min(2 * outgrown, kPoolBytes));
  std::unique_ptr<GraphBlock> block(
      new GraphBlock{{allocate_for_graph(bytes, device), cudaFree}, bytes});
  capture.retain(note_end_of_graph, block.get());
  block_ = block.get();
  blocks.emplace(std::pair(capture.id(), device.ordinal), std::move(block));
}

GraphScratch::~GraphScratch() {
  cudaGraphNode_t last_use = Capture(stream_).last_node();
  const std::scoped_lock lock(singleton<GraphBlocks>().mutex);
  block_->last_use = last_use;
}

void* GraphScratch::data() const { return block_->memory.get(); }

void free_scratch_of_ended_graphs() {
  if (!any_graph_has_ended.load() || !any_graph_has_ended.exchange(false)) return;
  const RelaxedCapture relaxed;
  auto& [mutex, blocks] = singleton<GraphBlocks>();
  const std::scoped_lock lock(mutex);
  std::erase_if(blocks, [](const auto& entry) { return entry.second->graph_has_ended.load(); });
}

}  // namespace tilewright
