#include "array.hpp"

#include <algorithm>
#include <functional>
#include <numeric>

#include "dlpack.hpp"

namespace tilewright::python {
namespace {

struct Element {
  Code code;
  int bits;
  tw_type type;
  const char* name;
};

constexpr Element kElements[] = {
    {Code::kBfloat, 16, TW_BF16, "bf16"},  {Code::kFloat, 16, TW_F16, "f16"},
    {Code::kFloat, 32, TW_F32, "f32"},     {Code::kFloat, 32, TW_TF32, "tf32"},
    {Code::kFloat, 64, TW_F64, "f64"},     {Code::kE4m3, 8, TW_E4M3, "e4m3"},
    {Code::kE5m2, 8, TW_E5M2, "e5m2"},     {Code::kSigned, 8, TW_S8, "s8"},
    {Code::kUnsigned, 8, TW_U8, "u8"},     {Code::kSigned, 32, TW_S32, "s32"},
    {Code::kComplex, 64, TW_CF32, "cf32"}, {Code::kComplex, 128, TW_CF64, "cf64"}};

tw_type element_type(const Array& array, nb::dlpack::dtype given) {
  for (const Element& one : kElements) {
    if (given ==
        nb::dlpack::dtype{static_cast<uint8_t>(one.code), static_cast<uint8_t>(one.bits), 1})
      return one.type;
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
  conjugated = (type == TW_CF32 || type == TW_CF64) &&
               nb::cast<bool>(framework.attr("is_conjugated")(exported));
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

const char* name_of(tw_type type) {
  return std::ranges::find(kElements, type, &Element::type)->name;
}

}  // namespace tilewright::python
