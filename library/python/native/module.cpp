// tilewright._native, which _native.pyi describes.
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "product.hpp"

using namespace tilewright::python;

NB_MODULE(_native, module) {  // NOLINT(performance-unnecessary-value-param)
  module.attr("NO_KERNEL") = static_cast<int>(TW_NO_KERNEL);

  nb::class_<Library>(module, "Library")
      .def(nb::init<const std::string&>())
      .def("kernels", &Library::kernels)
      .def("failure", [](const Library& library, int status) {
        return nb::make_tuple(library.last_error(),
                              library.status_name(static_cast<tw_status>(status)));
      });

  nb::class_<Product>(module, "Product")
      .def(nb::init<nb::handle, nb::handle, const nb::dict&>())
      .def_prop_ro("result", &Product::result)
      .def_prop_ro("is_empty", &Product::is_empty)
      .def_prop_ro("kind", &Product::kind)
      .def("run", [](Product& product, const Library& library, uintptr_t stream) {
        return static_cast<int>(product.run(library, stream));
      });
}
