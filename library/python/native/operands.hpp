// Arrays of any rank as batches of matrices.
#pragma once

#include <string_view>
#include <vector>

#include "array.hpp"

namespace tilewright::python {

// What the C API asks of an operand's strides.
struct Form {
  enum class Lie : uint8_t {
    kFactor,      // Its rows or its columns are contiguous.
    kLikeResult,  // It lies in the result's order.
    kVector,      // One of `spans` describes it.
    kBlocks,      // Any steps forward.
  };

  static constexpr Form vector(auto... allowed) { return {Lie::kVector, ((1U << allowed) | ...)}; }

  [[nodiscard]] bool allows(tw_span span) const { return (spans >> span & 1) != 0; }

  Lie lie;
  uint32_t spans = 0;  // As in tw_role.
};

// In order of preference.
inline constexpr tw_span kVectorSpans[] = {TW_PER_TENSOR, TW_PER_COLUMN, TW_PER_ROW};

inline constexpr Form kFactor{Form::Lie::kFactor};
inline constexpr Form kLikeResult{Form::Lie::kLikeResult};
inline constexpr Form kBlocks{Form::Lie::kBlocks};

struct Side {
  int64_t count;
  int64_t step;

  bool operator==(const Side&) const = default;
};

// The strides of one batch of an operand.
struct Lines {
  [[nodiscard]] bool lie_in(tw_order order) const;
  [[nodiscard]] int64_t ld(tw_order order) const;

  // The first of the form's that describes them; TW_SPAN_DEFAULT if none does.
  [[nodiscard]] tw_span span_among(const Form& form) const;
  [[nodiscard]] bool have(const Form& form, tw_order of_result) const;

  bool operator==(const Lines&) const = default;

  Side rows;
  Side columns;
};

// The product's sides that an operand's rows and columns run along.
enum class Axes : uint8_t { kMK, kKN, kMN };

struct Operand {
  // `whole` is the shape that it is broadcast to, with its matrix's sides last.
  Operand(Array source, Form wanted, Axes its_axes, const Sides& whole);

  [[nodiscard]] bool is_readable(tw_order of_result) const;

  Array array;
  Form form;
  Axes axes;
  Sides batch_steps;
  Lines lines;
  std::byte* data = array.data;  // Where the current call starts.
};

struct Operands {
  // Null if there is none.
  [[nodiscard]] const Operand* find(std::string_view name) const;

  // For a product of several calls, of which the library sees only one at a time.
  void require_separate_result() const;

  [[nodiscard]] int64_t call_count() const { return batches.without_last(1).product(); }
  void go_to_call(int64_t number);

  Sides batches;
  int64_t m = 0;
  int64_t n = 0;
  int64_t k = 0;
  tw_order order = TW_ROW_MAJOR;  // The result's.
  bool keeps_order = false;       // Whether more than the strides depends on it.
  std::vector<Operand> all;
  std::vector<Array> shared;  // These have no batches, and are only kept alive.
};

}  // namespace tilewright::python
