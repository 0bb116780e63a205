// The checks of a call's types, arithmetic and scalars.
#pragma once

#include <compare>

#include "kernels/complex.hpp"
#include "runtime/problem/types.hpp"

namespace tilewright {

struct Precision {
  auto operator<=>(const Precision&) const = default;

  tw_type a;
  tw_type b;
  tw_type accumulator;
  tw_type output;
};

// The call's types, unchecked. A's type decides the default of each that is left out.
constexpr Precision precision_with_defaults(const tw_gemm_args& args) {
  const auto or_else = [](tw_type given, tw_type otherwise) {
    return given != TW_TYPE_DEFAULT ? given : otherwise;
  };
  const tw_type_info& input = facts_of(args.a.type);
  return {args.a.type, or_else(args.b.type, args.a.type),
          or_else(args.accumulator, input.accumulator), or_else(args.d.type, input.output)};
}

// The same, checked. Fails with TW_UNSUPPORTED for types that no kernel can have together.
Precision validate_precision(const tw_gemm_args& args);

tw_type validate_type(const char* name, tw_type type, tw_type otherwise);

// Rounds it as a kernel with this output will see it. One on the device becomes 1.
Complex<double> validate_scalar(const char* name, const tw_scalar& scalar, double otherwise,
                                tw_type output);

}  // namespace tilewright
