// The ways in which a framework describes an array through DLPack.
#pragma once

#include <nanobind/ndarray.h>

#include "request.hpp"

namespace tilewright::python {

// Of an element's type. nanobind's own list has fp8 only in its latest releases.
enum class Code : uint8_t {
  kSigned = 0,
  kUnsigned = 1,
  kFloat = 2,
  kBfloat = 4,
  kComplex = 5,
  kE4m3 = 10,
  kE5m2 = 12
};

// DLPack 1.3's table of a class of arrays, as far as we use it.
struct ExchangeTable {
  uint32_t major_version;
  uint32_t minor_version;
  const ExchangeTable* earlier;
  void* owning_functions[3];
  int (*borrow)(void* array, nb::dlpack::dltensor* described);
};

inline nb::dlpack::dltensor in_capsule(nb::handle capsule) {
  return *static_cast<nb::dlpack::dltensor*>(nb::borrow<nb::capsule>(capsule).data("dltensor"));
}

// `exported` is a capsule or, which is quicker, an array whose class has a table. For a type that
// the framework cannot export, it is a pair: a capsule of the elements' bits, and their Code.
// The result's shape and strides are good only until Python runs again.
inline nb::dlpack::dltensor described(nb::handle exported) {
  if (nb::isinstance<nb::capsule>(exported)) return in_capsule(exported);
  if (nb::isinstance<nb::tuple>(exported)) {
    const auto pair = nb::borrow<nb::tuple>(exported);
    nb::dlpack::dltensor tensor = in_capsule(pair[0]);
    tensor.dtype.code = nb::cast<uint8_t>(pair[1]);
    return tensor;
  }
  static const nb::handle kName = interned("__dlpack_c_exchange_api__");
  const auto capsule = nb::cast<nb::capsule>(nb::getattr(exported.type(), kName));
  const auto* table = static_cast<const ExchangeTable*>(capsule.data("dlpack_exchange_api"));
  while (table && table->major_version != 1) table = table->earlier;
  if (!table) throw nb::buffer_error("the array's framework does not have version 1 of DLPack");
  nb::dlpack::dltensor tensor;
  if (table->borrow(exported.ptr(), &tensor) != 0) throw nb::python_error();
  return tensor;
}

}  // namespace tilewright::python
