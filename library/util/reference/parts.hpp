// The parts of D that a call writes.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "util/cuda/findings.hpp"
#include "util/matrix/places.hpp"

namespace tilewright::util {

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
