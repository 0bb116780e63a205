#include "util/compare/comparison.hpp"

#include <cmath>
#include <iomanip>
#include <sstream>

#include "util/matrix/checks.hpp"

namespace tilewright::util {
namespace {

std::ostream& operator<<(std::ostream& out, const Mismatch& wrong) {
  return out << "row " << wrong.row << ", column " << wrong.column << ", batch " << wrong.batch
             << (wrong.imaginary ? ", imaginary part" : "") << std::setprecision(17) << ": got "
             << wrong.got << ", expected " << wrong.expected << std::setprecision(3) << " (off by "
             << std::abs(wrong.got - wrong.expected) << ", allowed " << wrong.bound << ")";
}

}  // namespace

void require_valid(const Closeness& closeness) {
  require(std::isfinite(closeness.epsilon) && closeness.epsilon >= 0,
          "epsilon must be finite, and not negative");
  require(std::isfinite(closeness.nonzero_floor) && closeness.nonzero_floor >= 0,
          "nonzero_floor must be finite, and not negative");
}

Comparison compare(const HostMatrix& got, const HostMatrix& expected, const Closeness& closeness) {
  require_valid(closeness);
  require_same_shape(got, expected);
  require_all_values(got);
  require_all_values(expected);
  const Layout packed{.rows = got.rows, .columns = got.columns};
  Comparison whole{};
  for (int64_t item = 0; item < std::ssize(got.values); ++item) {
    join(whole, compare_element(value_at(got, item), value_at(expected, item), closeness,
                                place_of(packed, item)));
  }
  return whole;
}

std::string to_string(const Comparison& comparison) {
  if (comparison.passed()) return "every element is right";
  std::ostringstream out;
  if (comparison.mismatches == 1) {
    out << "1 element is wrong, at " << comparison.first;
  } else {
    out << comparison.mismatches << " elements are wrong; the first at " << comparison.first
        << "; the worst at " << comparison.worst;
  }
  return out.str();
}

}  // namespace tilewright::util
