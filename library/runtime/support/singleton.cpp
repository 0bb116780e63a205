#include "runtime/support/singleton.hpp"

#include <dlfcn.h>
#include <unwind.h>

#include <string_view>

namespace tilewright {
namespace {

bool is_in_dlclose = false;

_Unwind_Reason_Code look_for_dlclose(_Unwind_Context* frame, void* /*unused*/) {
  Dl_info caller{};
  dladdr(reinterpret_cast<void*>(_Unwind_GetIP(frame)), &caller);
  is_in_dlclose = caller.dli_sname != nullptr && std::string_view(caller.dli_sname) == "dlclose";
  return is_in_dlclose ? _URC_END_OF_STACK : _URC_NO_REASON;
}

// exit() and dlclose() both run this, and then any of our exit handlers that are left. Only the
// call stack tells the two apart.
[[gnu::destructor]] void note_unloading() { _Unwind_Backtrace(look_for_dlclose, nullptr); }

}  // namespace

bool is_unloading() { return is_in_dlclose; }

void stay_loaded() {
  // It finds nothing to open if we are linked into the program itself, which is never unloaded.
  [[maybe_unused]] static const void* const kHandle = [] {
    Dl_info self{};
    dladdr(&is_in_dlclose, &self);
    return dlopen(self.dli_fname, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
  }();
}

}  // namespace tilewright
