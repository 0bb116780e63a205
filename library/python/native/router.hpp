// Runs each product in the library that served the last of its signature, or finds one that can.
#pragma once

#include <string>
#include <vector>

#include "product.hpp"

namespace tilewright::python {

class Router {
 public:
  // `candidates(signature, framework, device)` yields the libraries to try: at least one, unless
  // the signature is of tf32, for which f32 is tried next.
  nb::object multiply(nb::handle framework, nb::handle a, const nb::dict& arguments, int device,
                      uintptr_t stream, nb::handle candidates);

  [[nodiscard]] std::vector<std::string> signatures() const;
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
