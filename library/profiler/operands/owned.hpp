// Ownership of the handles of CUDA and cuBLASLt.
#pragma once

#include <memory>
#include <type_traits>

namespace tilewright::profiler {

template <auto kDestroy>
struct Destroyer {
  void operator()(auto* handle) const { kDestroy(handle); }
};

template <class Handle, auto kDestroy>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, Destroyer<kDestroy>>;

}  // namespace tilewright::profiler
