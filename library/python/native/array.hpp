// An array of PyTorch or CuPy, as DLPack describes it.
#pragma once

#include <ostream>
#include <string>
#include <utility>
#include <vector>

#include "request.hpp"
#include "tilewright/tilewright.h"

namespace tilewright::python {

struct Sides : std::vector<int64_t> {
  using vector::vector;

  [[nodiscard]] Sides without_last(size_t count) const;
  [[nodiscard]] Sides with(int64_t rows, int64_t columns) const;
  [[nodiscard]] int64_t product() const;
  [[nodiscard]] Sides packed_steps() const;
  [[nodiscard]] nb::tuple to_python() const;
};

std::ostream& operator<<(std::ostream& text, const Sides& sides);

struct Array {
  // `framework` is one of _frameworks/. Unless `its_export` is given, it is asked for one.
  Array(nb::handle framework, std::string label, nb::handle array, nb::handle its_export = {});

  void transpose();  // Swaps its last two sides, if it has as many.

  // Puts in a side of 1, before the last `from_end` sides.
  void add_side(size_t from_end);

  [[nodiscard]] nb::object view() const;  // Of `object`, with the sides that `shape` now has.
  [[nodiscard]] int64_t size() const { return shape.product(); }

  [[nodiscard]] std::byte* end() const;  // Past its last element.

  // Whether each side steps over all the sides of shorter steps, so that no elements coincide.
  [[nodiscard]] bool is_nested() const;

  // Its steps when it is broadcast to this shape.
  [[nodiscard]] Sides steps_within(const Sides& whole) const;

  std::string name;
  nb::object object;
  nb::object exported;  // It keeps the elements alive.
  std::byte* data;
  std::pair<int, int> device;  // DLPack's type and number.
  int element_bytes;
  tw_type type;
  bool conjugated;  // PyTorch may leave a conjugation to the reader.
  bool is_transposed = false;
  Sides shape;
  Sides steps;  // In elements, and never negative. 0 for a side of 1, and if it is empty.
};

// A new array of the framework's, and its export. With no `dtype`, it is that of a product of
// `like`.
std::pair<nb::object, nb::object> new_array(nb::handle framework, nb::handle like,
                                            const Sides& shape, nb::handle dtype = nb::none());

// A view of a framework's array, with its last two sides swapped.
nb::object transposed(nb::handle array);

}  // namespace tilewright::python
