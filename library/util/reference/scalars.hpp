// Alpha and beta, as a product uses them.
#pragma once

#include <cmath>
#include <cstdint>

#include "util/cuda/findings.hpp"
#include "util/matrix/elements.hpp"

namespace tilewright::util {

struct Scalars {
  Value alpha, beta;
};

constexpr bool is_zero(const Value& value) { return value.real == 0 && value.imag == 0; }

// It waits for the stream.
inline Value scalar_on_device(const void* address, tw_type output, tw_stream stream) {
  const Layout one{info_of(output).scalar, 1, 1};
  std::vector<std::byte> copy =
      fetched(static_cast<const std::byte*>(address), one.bytes(), stream);
  return load({copy.data(), one}, {});
}

// With nothing to multiply, alpha is 0 whatever was given.
inline Scalars scalars_of(const tw_gemm_args& args) {
  const tw_type output = operands_of(args).d.layout.type;
  const bool exact = part_of(accumulator_of(args)) == TW_F64 || output == TW_S32;
  const tw_type type = exact ? TW_F64 : TW_F32;
  const auto value = [&](const tw_scalar& scalar, double unless_set) {
    if (scalar.source == TW_SCALAR_DEFAULT) return Value{unless_set, 0};
    if (scalar.source == TW_SCALAR_DEVICE) {
      return scalar_on_device(scalar.device, output, args.stream);
    }
    return Value{round_to(type, scalar.real), round_to(type, scalar.imag)};
  };
  return {args.k == 0 ? Value{} : value(args.alpha, 1), value(args.beta, 0)};
}

// The result for a sum of integers, before it is rounded. Every argument of an s32 result is whole.
__host__ __device__ inline double scale_integers(tw_type output, double alpha, double sum,
                                                 double beta, double c) {
  const auto word = [](double whole) { return static_cast<uint32_t>(static_cast<int64_t>(whole)); };
  if (output == TW_S32) return static_cast<int32_t>(word(alpha) * word(sum) + word(beta) * word(c));
  const float scaled =
      static_cast<float>(alpha) * static_cast<float>(static_cast<int32_t>(word(sum)));
  return fmaf(static_cast<float>(beta), static_cast<float>(c), scaled);
}

}  // namespace tilewright::util
