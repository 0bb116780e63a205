// What both references first read of a call: alpha and beta, and the parts of D that it writes.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <vector>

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

// A group stands where a batch would. That moves only the weights and the values, since the other
// matrices then have no batch stride.
struct Part {
  Place first;
  Place size;
};

// All of D, or the groups that have tokens. It waits for the stream to read their ends.
inline std::vector<Part> parts_of(const tw_gemm_args& args) {
  const int64_t batches = operands_of(args).d.layout.batches;
  if (args.m == 0 || args.n == 0 || batches == 0) return {};
  if (args.groups.weights == TW_OPERAND_NONE) return {{{}, {args.m, args.n, batches}}};
  const bool along_n = args.groups.weights == TW_OPERAND_A;
  const std::vector<int32_t> ends = fetched(args.groups.ends, args.groups.count, args.stream);
  std::vector<Part> parts;
  int64_t start = 0;
  for (int64_t group = 0; group < std::ssize(ends); ++group) {
    const int64_t end = std::clamp<int64_t>(ends[group], start, along_n ? args.n : args.m);
    if (end == start) continue;
    parts.push_back(along_n ? Part{{0, start, group}, {args.m, end - start, 1}}
                            : Part{{start, 0, group}, {end - start, args.n, 1}});
    start = end;
  }
  return parts;
}

}  // namespace tilewright::util
