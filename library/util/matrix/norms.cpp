#include "tilewright/util/norms.hpp"

#include <cmath>

#include "util/matrix/checks.hpp"
#include "util/matrix/elements.hpp"

namespace tilewright::util {

Norms norms(const HostMatrix& matrix) {
  require_all_values(matrix);
  long double sum = 0;
  long double squares = 0;  // Its range holds the square of every double.
  double largest = 0;
  for (size_t i = 0; i < matrix.values.size(); ++i) {
    const auto [real, imag] = value_at(matrix, i);
    const double magnitude = std::isnan(real) || std::isnan(imag) ? NAN : std::hypot(real, imag);
    sum += magnitude;
    squares += static_cast<long double>(magnitude) * magnitude;
    if (magnitude > largest || std::isnan(magnitude)) largest = magnitude;
  }
  return {static_cast<double>(sum), static_cast<double>(std::sqrt(squares)), largest};
}

Norms norms_of_difference(const HostMatrix& one, const HostMatrix& other) {
  require_same_shape(one, other);
  require_all_values(one);
  require_all_values(other);
  HostMatrix difference = one;
  for (size_t i = 0; i < other.values.size(); ++i) difference.values[i] -= other.values[i];
  if (!other.imag.empty()) difference.imag.resize(other.imag.size());
  for (size_t i = 0; i < other.imag.size(); ++i) difference.imag[i] -= other.imag[i];
  return norms(difference);
}

}  // namespace tilewright::util
