// Arrays of any rank as batches of matrices, in as few batches as their strides allow.
#pragma once

#include <string_view>
#include <vector>

#include "array.hpp"

namespace tilewright::python {

// What the C API asks of an operand's strides.
enum class Form : uint8_t {
  kFactor,      // Its rows or its columns are contiguous.
  kLikeResult,  // It lies in the result's order.
  kVector,      // It is contiguous along one side, and constant along the other.
  kRow,         // A vector that all rows must share.
  kBlocks,      // Any steps forward.
};

struct Side {
  int64_t count;
  int64_t step;

  bool operator==(const Side&) const = default;
};

struct Operand {
  // `whole` is the shape that it is broadcast to, with its matrix's sides last.
  Operand(Array source, Form wanted, bool rows_along_m, const Sides& whole);

  [[nodiscard]] bool is_vector() const { return form == Form::kVector || form == Form::kRow; }
  [[nodiscard]] bool lies_in(tw_order order) const;
  [[nodiscard]] bool is_readable(tw_order of_result) const;
  [[nodiscard]] int64_t ld(tw_order order) const;

  Array array;
  Form form;
  bool has_m;  // Its rows are the product's; otherwise all of those share it.
  Sides batch_steps;
  Side rows;
  Side columns;
};

struct Operands {
  // Null if there is none.
  [[nodiscard]] const Operand* find(std::string_view name) const;

  // Joins neighbouring sides of the batch, and then the last with m, wherever all strides agree.
  // The longest side that is left comes last.
  void simplify();

  Sides batches;
  int64_t m = 0;
  int64_t n = 0;
  int64_t k = 0;
  tw_order order = TW_ROW_MAJOR;  // The result's.
  std::vector<Operand> all;
  std::vector<Array> shared;  // These have no batches, and are only kept alive.

 private:
  void erase_side(size_t side);
  bool fold_last_into_m();
};

}  // namespace tilewright::python
