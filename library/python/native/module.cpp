// tilewright._native, which _native.pyi describes.
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "graph.hpp"
#include "router.hpp"

using namespace tilewright::python;

NB_MODULE(_native, module) {  // NOLINT(performance-unnecessary-value-param)
  // PyTorch keeps our operators until the process ends, and they keep the router.
  nb::set_leak_warnings(false);

  nb::class_<Library>(module, "Library")
      .def(nb::init<const std::string&>())
      .def("kernels", &Library::kernels)
      .def("keep_for_graph", &keep_for_graph);
  module.def("drop_released", &drop_released);

  nb::class_<Router>(module, "Router")
      .def(nb::init<>())
      .def("multiply", &Router::multiply)
      .def("kinds", &Router::kinds)
      .def("forget", &Router::forget);
}
