// Lends the library the framework's allocator, for one launch.
#pragma once

#include <exception>
#include <optional>

#include "array.hpp"

namespace tilewright::python {

// Both frameworks reuse memory in stream order, so it may be freed once the work is queued.
class Scratch {
 public:
  Scratch(nb::handle framework, const Array& like) : framework_(framework), like_(like) {}

  [[nodiscard]] tw_allocator allocator() { return {allocate, this}; }

  // The framework's own error, such as that memory ran out, cannot pass through the library.
  void raise_any_failure() const {
    if (failure_) std::rethrow_exception(failure_);
  }

 private:
  static void* allocate(void* context, size_t bytes) {
    auto& self = *static_cast<Scratch*>(context);
    const nb::gil_scoped_acquire acquired;
    try {
      return self.hold(static_cast<int64_t>(bytes));
    } catch (...) {
      self.failure_ = std::current_exception();
      return nullptr;
    }
  }

  void* hold(int64_t bytes) {
    static const nb::handle kType = interned("dtype");
    const Sides shape{(bytes + like_.element_bytes - 1) / like_.element_bytes};
    const auto [array, exported] =
        new_array(framework_, like_.object, shape, nb::getattr(like_.object, kType));
    return memory_.emplace(framework_, "scratch", array, exported).data;
  }

  nb::handle framework_;
  const Array& like_;
  std::optional<Array> memory_;
  std::exception_ptr failure_;
};

}  // namespace tilewright::python
