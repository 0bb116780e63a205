// The schema in C++: element types, which of them go together, and the arithmetics. The rows are in
// generator/schema/tables.py. Everything here is inline, so the Python module can use it too.
#pragma once

#include <array>
#include <cstdint>

#include "tilewright/tilewright.h"

namespace tilewright {

struct TypeSet {
  static constexpr TypeSet of(auto... types) { return {((uint64_t{1} << types) | ... | 0)}; }

  [[nodiscard]] constexpr bool has(tw_type type) const {
    return type >= 0 && type < 64 && (bits >> type & 1) != 0;
  }

  uint64_t bits;
};

// The types that may go with a type. A set is empty where the type cannot play that part.
struct Pairings {
  TypeSet partners;      // Of B, where A has this type.
  TypeSet accumulators;  // Where A has this type.
  TypeSet outputs;       // Where the accumulator has this type.
};

struct ArithmeticFacts {
  [[nodiscard]] constexpr bool takes(tw_type input) const { return inputs.has(input); }

  const char* name;
  bool is_permission;  // A kernel without it serves the call too.
  int terms;           // Stored terms for each element of an operand.
  int products;        // Tensor-core products for each product of two elements.
  TypeSet inputs;
};

struct OldestGpu {
  tw_type a, b, accumulator;
  tw_arithmetic arithmetic;
  int capability;
};

}  // namespace tilewright

// kTypes and kPairings, by tw_type; kArithmetics, by tw_arithmetic; and kOldestGpus.
#include "schema.hpp"

namespace tilewright {

// For a value that is not one of the enum's, these two give a row of zeros, whose name is null.
constexpr const tw_type_info& facts_of(tw_type type) {
  return kTypes[type >= 0 && type < std::ssize(kTypes) ? type : TW_TYPE_DEFAULT];
}

constexpr ArithmeticFacts facts_of(tw_arithmetic arithmetic) {
  return arithmetic >= 0 && arithmetic < std::ssize(kArithmetics) ? kArithmetics[arithmetic]
                                                                  : ArithmeticFacts{};
}

constexpr bool is_complex(tw_type type) { return facts_of(type).encoding == TW_COMPLEX; }

// Of one partial sum of a split-K. Those of f16 accumulators are kept as f32.
constexpr int sum_bytes(tw_type accumulator) {
  return facts_of(facts_of(accumulator).scalar).bits / 8;
}

// The compute capability of the oldest kernel family that can serve such a call; 0 if none can.
constexpr int oldest_gpu_for(tw_type a, tw_type b, tw_type accumulator, tw_arithmetic arithmetic) {
  for (const OldestGpu& row : kOldestGpus) {
    if (row.a == a && row.b == b && row.accumulator == accumulator &&
        row.arithmetic == arithmetic) {
      return row.capability;
    }
  }
  return 0;
}

}  // namespace tilewright
