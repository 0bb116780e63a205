// The C API takes one side of a batch, so each place along the other sides is a call.
#pragma once

#include "operands.hpp"
#include "runtime/problem/roles.hpp"
#include "util/harness/roles.hpp"

namespace tilewright::python {

class Call {
 public:
  Call(const Operands& operands, int64_t number) : operands_(operands), number_(number) {}

  // Fills in the sizes, and the fields of all operands but a formula's.
  void describe(tw_gemm_args& args) const;

  // Empty if there is no such operand.
  [[nodiscard]] tw_values values(std::string_view name) const;

 private:
  [[nodiscard]] std::byte* data(const Operand& operand) const;
  [[nodiscard]] tw_const_matrix matrix(const Operand& operand, tw_order order) const;
  [[nodiscard]] const void* beside(const char* name, const char* other) const;

  const Operands& operands_;
  int64_t number_;
};

}  // namespace tilewright::python
