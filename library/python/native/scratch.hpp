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

  // An exception cannot pass through the library, so it waits here. A lack of memory is an error
  // only if the library found no plan that needs less.
  void raise_any_failure(tw_status status) const {
    if (failure_ && (!is_shortage_ || status == TW_OUT_OF_MEMORY)) std::rethrow_exception(failure_);
  }

 private:
  static void* allocate(void* context, size_t bytes) {
    auto& self = *static_cast<Scratch*>(context);
    const nb::gil_scoped_acquire acquired;
    if (self.failure_ && !self.is_shortage_) return nullptr;  // No later one may take its place.
    try {
      return self.hold_if_there_is_room(static_cast<int64_t>(bytes));
    } catch (...) {
      self.failure_ = std::current_exception();
      self.is_shortage_ = false;
      return nullptr;
    }
  }

  void* hold_if_there_is_room(int64_t bytes) {
    try {
      return hold(bytes);
    } catch (const nb::python_error& error) {
      if (!nb::cast<bool>(framework_.attr("is_out_of_memory")(error.value()))) throw;
      failure_ = std::current_exception();
      is_shortage_ = true;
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
  bool is_shortage_ = false;  // Whether `failure_` says that memory ran out.
};

}  // namespace tilewright::python
