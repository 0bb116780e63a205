#include "runtime/problem/precision.hpp"

#include <algorithm>
#include <cmath>
#include <initializer_list>
#include <iomanip>

#include "runtime/problem/types.hpp"
#include "runtime/support/error.hpp"

namespace tilewright {
namespace {

// `given` is the field whose type, `reason`, leaves only these choices.
void require_among(const char* name, tw_type type, std::initializer_list<tw_type> choices,
                   const char* given, tw_type reason) {
  if (std::ranges::find(choices, type) != choices.end()) return;
  std::string names;
  for (const tw_type& choice : choices) {
    if (!names.empty()) names += &choice + 1 == choices.end() ? " or " : ", ";
    names += tw_type_name(choice);
  }
  fail(TW_UNSUPPORTED, name, " is ", tw_type_name(type), ", and must be ", names, " where ", given,
       " is ", tw_type_name(reason));
}

void require_partner(tw_type a, tw_type b) {
  const auto among = [&](std::initializer_list<tw_type> choices) {
    require_among("b.type", b, choices, "a.type", a);
  };
  if (a == TW_E4M3 || a == TW_E5M2) return among({TW_E4M3, TW_E5M2});
  if (a == TW_S8 || a == TW_U8) return among({TW_S8, TW_U8});
  if (a == TW_S4 || a == TW_U4) return among({TW_S4, TW_U4});
  among({a});
}

void require_accumulator(tw_type input, tw_type accumulator) {
  const auto among = [&](std::initializer_list<tw_type> choices) {
    require_among("accumulator", accumulator, choices, "a.type", input);
  };
  input == TW_F16 ? among({TW_F32, TW_F16}) : among({facts_of(input).accumulator});
}

void require_output(const Precision& precision) {
  const tw_type input = precision.a;
  const tw_type sums = precision.accumulator;
  if (sums == TW_F16) return require_among("d.type", precision.output, {sums}, "accumulator", sums);
  const auto among = [&](std::initializer_list<tw_type> choices) {
    require_among("d.type", precision.output, choices, "a.type", input);
  };
  if (input == TW_F16 || input == TW_BF16) return among({input, TW_F32, TW_E4M3, TW_E5M2});
  if (input == TW_E4M3 || input == TW_E5M2) {
    return among({TW_BF16, TW_F16, TW_F32, TW_E4M3, TW_E5M2});
  }
  if (sums == TW_S32 && input != TW_B1) {
    return among({TW_S32, TW_S8, TW_U8, TW_BF16, TW_F16, TW_F32});
  }
  among({sums});
}

void require_arithmetic(tw_type input, tw_arithmetic arithmetic) {
  const auto suits = [&](bool holds, const char* inputs) {
    require(holds, "arithmetic is ", tw_arithmetic_name(arithmetic), ", which is for ", inputs,
            ", and a.type is ", tw_type_name(input));
  };
  switch (arithmetic) {
    case TW_ARITHMETIC_DEFAULT: return;
    case TW_ARITHMETIC_BLOCKSCALE:
    case TW_ARITHMETIC_FASTACC: return suits(input == TW_E4M3 || input == TW_E5M2, "e4m3 and e5m2");
    case TW_ARITHMETIC_TF32X3: return suits(input == TW_F32, "f32");
    case TW_ARITHMETIC_AND: return suits(input == TW_B1, "b1");
  }
  fail(TW_INVALID_ARGUMENT, "arithmetic is ", arithmetic, ", which is not one of its values");
}

}  // namespace

tw_type validate_type(const char* name, tw_type type, tw_type otherwise) {
  if (type == TW_TYPE_DEFAULT) type = otherwise;
  require(type != TW_TYPE_DEFAULT, name, " is required");
  require(tw_type_name(type) != nullptr, name, " is ", type, ", which is not a tw_type");
  return type;
}

Precision validate_precision(const tw_gemm_args& args) {
  const tw_type input = validate_type("a.type", args.a.type, TW_TYPE_DEFAULT);
  const Precision precision{
      .a = input,
      .b = validate_type("b.type", args.b.type, input),
      .accumulator = validate_type("accumulator", args.accumulator, facts_of(input).accumulator),
      .output = validate_type("d.type", args.d.type, facts_of(input).output)};
  if (input == TW_S32) fail(TW_UNSUPPORTED, "a.type is s32, which only sums and results can be");
  require_partner(input, precision.b);
  require_accumulator(input, precision.accumulator);
  require_output(precision);
  require_arithmetic(input, args.arithmetic);
  return precision;
}

Complex<double> validate_scalar(const char* name, const tw_scalar& scalar, double otherwise,
                                tw_type output) {
  const auto [source, real, imag, device] = scalar;
  require(!device || source == TW_SCALAR_DEVICE, name,
          ".device is set, but is not its source: set it with tw_on_device()");
  if (source == TW_SCALAR_DEFAULT) {
    require(real == 0 && imag == 0, name, " has a value but no source: set it with tw_real()");
    return {otherwise, 0};
  }
  const tw_type type = facts_of(output).scalar;
  if (source == TW_SCALAR_DEVICE) {
    require(device != nullptr, name, ".device is null");
    require(reinterpret_cast<uintptr_t>(device) % (facts_of(type).bits / 8) == 0, name,
            ".device is not aligned to its ", tw_type_name(type));
    require(real == 0 && imag == 0, name, " has a value, but its source is the device");
    return {1, 0};
  }
  require(source == TW_SCALAR_VALUE, name, ".source is ", source,
          ", which is not one of its values");
  require(imag == 0 || is_complex(output), name, ".imag is ", imag,
          ", and must be 0 for real types");
  require(type != TW_S32 || (real == std::trunc(real) && real >= INT32_MIN && real <= INT32_MAX),
          name, " is ", std::setprecision(15), real,
          ", and must be a whole number that fits s32, which is d's type");
  if (type != TW_F32 && type != TW_CF32) return {real, imag};
  return {static_cast<float>(real), static_cast<float>(imag)};
}

}  // namespace tilewright
