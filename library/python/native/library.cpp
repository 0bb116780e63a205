#include "library.hpp"

#include <dlfcn.h>

#include <stdexcept>

namespace tilewright::python {
namespace {

void* checked(void* found) {
  if (!found) throw std::runtime_error(dlerror());
  return found;
}

}  // namespace

// Its symbols stay local, so that several builds can share a process.
Library::Library(const std::string& path)
    : handle_(checked(dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL))) {}

Library::Symbol Library::symbol(const char* name) const { return {checked(dlsym(handle_, name))}; }

std::vector<std::string> Library::kernels() const {
  std::vector<std::string> names;
  for (size_t i = 0; i < kernel_count(); ++i) {
    const char* name = kernel_at(i)->name;  // Each architecture repeats it.
    if (names.empty() || names.back() != name) names.emplace_back(name);
  }
  return names;
}

bool Library::graph_retain(tw_stream stream, void (*release)(void*), void* context) const {
  const decltype(&tw_graph_retain) retain = Symbol{dlsym(handle_, "tw_graph_retain")};
  return retain && retain(stream, release, context) == TW_SUCCESS;
}

}  // namespace tilewright::python
