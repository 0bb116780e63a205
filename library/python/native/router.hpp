// Runs each product in the library that served the last of its signature, or finds one that can.
#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "product.hpp"

namespace tilewright::python {

class Router {
 public:
  // `candidates(signature, framework, device)` yields the libraries to try: at least one, unless
  // the signature is of tf32, for which f32 is tried next.
  nb::object multiply(nb::handle framework, nb::handle a, const nb::dict& arguments, int device,
                      uintptr_t stream, nb::handle candidates) {
    Product product(framework, a, Request(arguments));
    if (product.is_empty()) return product.result();

    const Signature signature = product.signature(product.may_use_tf32());
    const auto fits = [&](const Route& route) {
      return route.signature == signature && route.device == device;
    };
    nb::object library;  // Held here, because other threads may change the routes during a launch.
    tw_status status = TW_NO_KERNEL;
    const auto serves = [&](nb::handle candidate, bool uses_tf32) {
      library = nb::borrow(candidate);
      status = product.run(nb::cast<const Library&>(library), stream, uses_tf32);
      return status != TW_NO_KERNEL;
    };
    const auto finds_route = [&](bool uses_tf32) {
      const std::string wanted = product.signature(uses_tf32).text();
      for (const nb::handle candidate : candidates(wanted.c_str(), framework, device)) {
        if (!serves(candidate, uses_tf32)) continue;
        std::erase_if(routes_, fits);
        routes_.push_back({signature, device, library, uses_tf32});
        return true;
      }
      return false;
    };

    const auto last = std::ranges::find_if(routes_, fits);
    const bool is_served = (last != routes_.end() && serves(last->library, last->uses_tf32)) ||
                           (product.may_use_tf32() && finds_route(true));
    if (!is_served) finds_route(false);
    if (status == TW_SUCCESS) return product.result();
    const auto& failed = nb::cast<const Library&>(library);
    const nb::tuple cause = nb::make_tuple(failed.last_error(), failed.status_name(status));
    PyErr_SetObject(nb::module_::import_("tilewright._errors").attr("Error").ptr(), cause.ptr());
    throw nb::python_error();
  }

  [[nodiscard]] std::vector<std::string> signatures() const {
    std::vector<std::string> texts(routes_.size());
    std::ranges::transform(routes_, texts.begin(),
                           [](const Route& one) { return one.signature.text(); });
    return texts;
  }

  void forget() { routes_.clear(); }

 private:
  struct Route {
    Signature signature;
    int device;
    nb::object library;
    bool uses_tf32;
  };

  std::vector<Route> routes_;
};

}  // namespace tilewright::python
