// The arguments of tilewright.matmul, and the errors that they can earn.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/stl/string_view.h>

#include <sstream>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace tilewright::python {

namespace nb = nanobind;

template <class... Parts>
[[noreturn]] void refuse(nb::exception_type type, const Parts&... parts) {
  std::ostringstream text;
  (text << ... << parts);
  throw nb::builtin_exception(type, text.str().c_str());
}

template <class... Parts>
void require(bool holds, const Parts&... parts) {
  if (!holds) refuse(nb::exception_type::value_error, parts...);
}

// Keep it in a static: by such a name, Python finds an attribute without making or hashing a
// string.
inline nb::handle interned(const char* name) { return PyUnicode_InternFromString(name); }

inline std::string text_of(nb::handle object, const char* attribute) {
  return nb::str(nb::handle(nb::getattr(object, attribute))).c_str();
}

// `wanted` says what would have been right, such as "a number".
template <class T>
T cast(std::string_view name, nb::handle given, const char* wanted) {
  if (T value; nb::try_cast(given, value)) return value;
  refuse(nb::exception_type::type_error, name, " must be ", wanted, ", not ",
         nb::repr(given).c_str());
}

// Most arguments are None, so it is quickest to keep the others and search those.
class Request {
 public:
  explicit Request(const nb::dict& arguments) {
    given_.reserve(arguments.size());
    for (const auto& [name, value] : arguments) {
      if (!value.is_none()) given_.emplace_back(nb::cast<std::string_view>(name), value);
    }
  }

  // Null if it was not given.
  nb::handle operator[](std::string_view name) const {
    for (const auto& [other, value] : given_) {
      if (other == name) return value;
    }
    return {};
  }

  [[nodiscard]] nb::object or_none(std::string_view name) const {
    const nb::handle given = (*this)[name];
    return given ? nb::borrow(given) : nb::none();
  }

 private:
  std::vector<std::pair<std::string_view, nb::handle>> given_;
};

}  // namespace tilewright::python
