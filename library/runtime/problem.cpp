#include "runtime/problem.hpp"

namespace tilewright {
namespace {

Scalar scalar_for(tw_type output, Complex<double> value) {
  switch (facts_of(output).scalar) {
    case TW_F64:
    case TW_CF64: return {.wide = value};
    case TW_S32: return {.whole = static_cast<int32_t>(value.real)};
    default: return {.narrow = {static_cast<float>(value.real), static_cast<float>(value.imag)}};
  }
}

}  // namespace

Problem Problem::part(Range rows, Range columns, Range batch) const {
  Problem result = *this;
  result.a = a.block(rows, {0, k()}, batch);
  result.b = b.block({0, k()}, columns, batch);
  result.c = c.block(rows, columns, batch);
  result.d = d.block(rows, columns, batch);
  return result;
}

Output Problem::output() const {
  return {.c = c.view(),
          .d = d.view(),
          .alpha = scalar_for(d.type, alpha),
          .beta = scalar_for(d.type, beta),
          .m = static_cast<int>(m()),
          .n = static_cast<int>(n())};
}

Problem flip(const Problem& problem) {
  Problem result = problem;
  result.a = problem.b.transposed();
  result.b = problem.a.transposed();
  result.c = problem.c.transposed();
  result.d = problem.d.transposed();
  result.flipped = !problem.flipped;
  return result;
}

}  // namespace tilewright
