#include "router.hpp"

#include <algorithm>

namespace tilewright::python {
namespace {

[[noreturn]] void raise_failure(const Library& library, tw_status status) {
  const nb::tuple cause = nb::make_tuple(library.last_error(), library.status_name(status));
  const nb::object error = nb::module_::import_("tilewright._errors").attr("Error");
  PyErr_SetObject(error.ptr(), cause.ptr());
  throw nb::python_error();
}

}  // namespace

nb::object Router::multiply(nb::handle framework, nb::handle a, const nb::dict& arguments,
                            int device, uintptr_t stream, nb::handle candidates) {
  Product product(framework, a, Request(arguments));
  if (product.is_empty()) return product.result();

  const Signature signature = product.signature();
  const auto fits = [&](const Route& route) {
    return route.signature == signature && route.device == device;
  };
  nb::object library;  // Held here, because other threads may change the routes during a launch.
  tw_status status = TW_NO_KERNEL;
  const auto serves = [&](nb::handle candidate) {
    library = nb::borrow(candidate);
    status = product.run(nb::cast<const Library&>(library), stream);
    return status != TW_NO_KERNEL;
  };
  const auto follows = [&](const Route& route) {
    product.use_tf32(route.uses_tf32);
    return serves(route.library);
  };
  const auto finds_route = [&](bool uses_tf32) {
    product.use_tf32(uses_tf32);
    const std::string wanted = product.signature().text();
    for (const nb::handle candidate : candidates(wanted.c_str(), framework, device)) {
      if (!serves(candidate)) continue;
      std::erase_if(routes_, fits);
      routes_.push_back({signature, device, library, uses_tf32});
      return true;
    }
    return false;
  };

  const auto last = std::ranges::find_if(routes_, fits);
  const bool is_served =
      (last != routes_.end() && follows(*last)) || (product.may_use_tf32() && finds_route(true));
  if (!is_served) finds_route(false);
  if (status != TW_SUCCESS) raise_failure(nb::cast<const Library&>(library), status);
  return product.result();
}

std::vector<std::string> Router::signatures() const {
  std::vector<std::string> texts(routes_.size());
  std::ranges::transform(routes_, texts.begin(),
                         [](const Route& one) { return one.signature.text(); });
  return texts;
}

}  // namespace tilewright::python
