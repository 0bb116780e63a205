#include "runtime/singleton.hpp"

#include <dlfcn.h>

namespace tilewright {
namespace {

bool has_run_destructors = false;

// dlclose() runs a library's destructor functions before its exit handlers, and exit() after them.
// So a handler can tell the two apart.
[[gnu::destructor]] void note_destructors() { has_run_destructors = true; }

}  // namespace

bool is_unloading() { return has_run_destructors; }

void stay_loaded() {
  // It finds nothing to open if we are linked into the program itself, which is never unloaded.
  [[maybe_unused]] static const void* const kHandle = [] {
    Dl_info self{};
    dladdr(&has_run_destructors, &self);
    return dlopen(self.dli_fname, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
  }();
}

}  // namespace tilewright
