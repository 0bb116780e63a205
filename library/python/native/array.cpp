#include "array.hpp"

#include <nanobind/ndarray.h>

#include <algorithm>
#include <functional>
#include <numeric>

#include "dtype.hpp"

namespace tilewright::python {
namespace {

// DLPack 1.3's table of a class of arrays, which nanobind does not declare.
struct ExchangeTable {
  uint32_t major_version;
  uint32_t minor_version;
  const ExchangeTable* earlier;
  void* owning_functions[3];
  int (*borrow)(void* array, nb::dlpack::dltensor* described);
};

nb::dlpack::dltensor in_capsule(nb::handle capsule) {
  return *static_cast<nb::dlpack::dltensor*>(nb::borrow<nb::capsule>(capsule).data("dltensor"));
}

// `exported` is a capsule or, which is quicker, an array whose class has a table. For a type that
// the framework cannot export, it is a pair: a capsule of the elements' bits, and their type's
// code. The result's shape and strides are good only until Python runs again.
nb::dlpack::dltensor described(nb::handle exported) {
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

tw_type element_type(const Array& array, nb::dlpack::dtype given) {
  for (const Dtype& one : kDtypes) {
    if (given.code == one.dlpack_code && given.bits == facts_of(one.type).bits &&
        given.lanes == 1) {
      return one.type;
    }
  }
  refuse(nb::exception_type::type_error, array.name, " has elements of ",
         text_of(array.object, "dtype"), ", which tilewright does not take");
}

nb::object export_of(nb::handle framework, const std::string& name, nb::handle array) {
  static const nb::handle kExport = interned("export");
  return framework.attr(kExport)(name.c_str(), array);
}

}  // namespace

Sides Sides::without_last(size_t count) const {
  return {begin(), end() - static_cast<ptrdiff_t>(std::min(count, size()))};
}

Sides Sides::with(int64_t rows, int64_t columns) const {
  Sides longer(size() + 2, rows);
  std::ranges::copy(*this, longer.begin());
  longer.back() = columns;
  return longer;
}

int64_t Sides::product() const {
  return std::accumulate(begin(), end(), int64_t{1}, std::multiplies{});
}

Sides Sides::packed_steps() const {
  Sides steps(size());
  int64_t step = 1;
  for (size_t i = size(); i-- > 0;) {
    steps[i] = step;
    require(!__builtin_mul_overflow(step, std::max<int64_t>((*this)[i], 1), &step),
            "an array of the shape ", *this, " is too large");
  }
  return steps;
}

nb::tuple Sides::to_python() const {
  auto sides = nb::steal<nb::tuple>(PyTuple_New(std::ssize(*this)));
  if (!sides.is_valid()) throw nb::python_error();
  for (int i = 0; i < std::ssize(*this); ++i) {
    PyTuple_SET_ITEM(sides.ptr(), i, nb::int_((*this)[i]).release().ptr());
  }
  return sides;
}

std::ostream& operator<<(std::ostream& text, const Sides& sides) {
  return text << nb::repr(sides.to_python()).c_str();
}

Array::Array(nb::handle framework, std::string label, nb::handle array, nb::handle its_export)
    : name(std::move(label)),
      object(nb::borrow(array)),
      exported(its_export ? nb::borrow(its_export) : export_of(framework, name, array)) {
  const nb::dlpack::dltensor tensor = described(exported);
  shape.assign(tensor.shape, tensor.shape + tensor.ndim);
  steps =
      tensor.strides ? Sides(tensor.strides, tensor.strides + tensor.ndim) : shape.packed_steps();
  const bool is_empty = size() == 0;
  for (size_t i = 0; i < shape.size(); ++i) {
    if (shape[i] == 1 || is_empty) steps[i] = 0;
  }
  data = static_cast<std::byte*>(tensor.data) + tensor.byte_offset;
  const bool is_managed = tensor.device.device_type == nb::device::cuda_managed::value;
  device = {is_managed ? nb::device::cuda::value : tensor.device.device_type,
            tensor.device.device_id};
  element_bytes = tensor.dtype.bits / 8;
  type = element_type(*this, tensor.dtype);
  conjugated = is_complex(type) && nb::cast<bool>(framework.attr("is_conjugated")(exported));
}

void Array::transpose() {
  if (shape.size() < 2) return;
  for (Sides* sides : {&shape, &steps}) std::swap(sides->rbegin()[0], sides->rbegin()[1]);
  is_transposed = true;
}

nb::object Array::view() const {
  return (is_transposed ? transposed(object) : object).attr("reshape")(shape.to_python());
}

void Array::add_side(size_t from_end) {
  const auto place = static_cast<ptrdiff_t>(shape.size() - std::min(from_end, shape.size()));
  shape.insert(shape.begin() + place, 1);
  steps.insert(steps.begin() + place, 0);
}

std::byte* Array::end() const {
  int64_t elements = std::min<int64_t>(size(), 1);
  for (size_t i = 0; i < shape.size(); ++i) elements += (shape[i] - 1) * steps[i];
  return data + elements * element_bytes;
}

bool Array::is_nested() const {
  std::vector<std::pair<int64_t, int64_t>> sides;
  for (size_t i = 0; i < shape.size(); ++i) {
    if (shape[i] > 1) sides.emplace_back(steps[i], shape[i]);
  }
  std::ranges::sort(sides);
  int64_t last = 0;
  for (const auto& [step, count] : sides) {
    if (step <= last) return false;
    last += step * (count - 1);
  }
  return true;
}

Sides Array::steps_within(const Sides& whole) const {
  const bool fits = shape.size() <= whole.size() &&
                    std::equal(shape.rbegin(), shape.rend(), whole.rbegin(),
                               [](int64_t own, int64_t other) { return own == other || own == 1; });
  require(fits, name, " has the shape ", shape, ", which does not broadcast to ", whole);
  Sides all(whole.size(), 0);
  std::ranges::copy_backward(steps, all.end());
  return all;
}

std::pair<nb::object, nb::object> new_array(nb::handle framework, nb::handle like,
                                            const Sides& shape, nb::handle dtype) {
  static const nb::handle kEmpty = interned("empty");
  const nb::tuple made(
      framework.attr(kEmpty)(like, shape.to_python(), shape.packed_steps().to_python(), dtype));
  return {made[0], made[1]};
}

// CuPy has `mT` only from release 14.
nb::object transposed(nb::handle array) { return array.attr("swapaxes")(-1, -2); }

}  // namespace tilewright::python
