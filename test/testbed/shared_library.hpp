// The build's libtilewright.so, opened beside the static library that the tests link.
#pragma once

#include <dlfcn.h>

#include <filesystem>
#include <memory>
#include <stdexcept>

namespace tilewright::test {

class SharedLibrary {
 public:
  static bool exists() { return std::filesystem::exists(path()); }
  static bool is_loaded() { return open(RTLD_NOLOAD) != nullptr; }

  SharedLibrary() : handle_(open(0)) {
    if (!handle_) throw std::runtime_error(dlerror());
  }

  template <class Function>
  [[nodiscard]] Function* find(const char* name) const {
    return reinterpret_cast<Function*>(dlsym(handle_.get(), name));
  }

 private:
  using Handle = std::unique_ptr<void, int (*)(void*)>;

  static std::filesystem::path path() {
    return std::filesystem::canonical("/proc/self/exe").parent_path() / "../lib/libtilewright.so";
  }

  static Handle open(int flags) { return {dlopen(path().c_str(), RTLD_NOW | flags), dlclose}; }

  Handle handle_;
};

}  // namespace tilewright::test
