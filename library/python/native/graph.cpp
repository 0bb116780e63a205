#include "graph.hpp"

#include <atomic>
#include <memory>

namespace tilewright::python {
namespace {

struct Kept {
  nb::object object;
  Kept* next = nullptr;
};

// A stack with no lock and no destructor, because CUDA may release a graph as the process ends.
std::atomic<Kept*> released = nullptr;

// CUDA calls it on a thread of its own, which must neither take the GIL nor call CUDA.
void release(void* context) {
  auto* kept = static_cast<Kept*>(context);
  kept->next = released.load();
  while (!released.compare_exchange_weak(kept->next, kept)) {
  }
}

}  // namespace

bool keep_for_graph(const Library& library, uintptr_t stream, nb::handle kept) {
  auto* held = new Kept{nb::borrow(kept)};
  const bool is_tied = library.graph_retain(reinterpret_cast<tw_stream>(stream), release, held);
  if (!is_tied) delete held;
  return is_tied;
}

void drop_released() {
  for (Kept* next = released.exchange(nullptr); next != nullptr;) {
    const std::unique_ptr<Kept> kept(next);
    next = kept->next;
  }
}

}  // namespace tilewright::python
