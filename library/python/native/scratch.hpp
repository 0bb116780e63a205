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
    if (failure_ && (status == TW_OUT_OF_MEMORY || !is_shortage()))
      std::rethrow_exception(failure_);
  }

 private:
  static void* allocate(void* context, size_t bytes) {
    auto& self = *static_cast<Scratch*>(context);
    const nb::gil_scoped_acquire acquired;
    try {
      if (self.failure_ && !self.is_shortage()) return nullptr;  // No later one may take its place.
      static const nb::handle kType = interned("dtype");
      const Array& like = self.like_;
      const Sides shape{(static_cast<int64_t>(bytes) + like.element_bytes - 1) /
                        like.element_bytes};
      const auto [array, exported] =
          new_array(self.framework_, like.object, shape, nb::getattr(like.object, kType));
      return self.memory_.emplace(self.framework_, "scratch", array, exported).data;
    } catch (...) {
      self.failure_ = std::current_exception();
      return nullptr;
    }
  }

  // Whether `failure_` says that memory ran out.
  [[nodiscard]] bool is_shortage() const {
    try {
      std::rethrow_exception(failure_);
    } catch (const nb::python_error& error) {
      return nb::cast<bool>(framework_.attr("is_out_of_memory")(error.value()));
    } catch (...) {
      return false;
    }
  }

  nb::handle framework_;
  const Array& like_;
  std::optional<Array> memory_;
  std::exception_ptr failure_;
};

}  // namespace tilewright::python
