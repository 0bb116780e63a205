// Gives a call's arrays the meaning that NumPy's matmul would, and makes its result.
#pragma once

#include "operands.hpp"

namespace tilewright::python {

class Reader {
 public:
  Reader(nb::handle framework, nb::handle given_a, const Request& request);

  // Adds an operand that is broadcast to the result.
  void add_values(std::string name, nb::handle given, Form form);

  // The address of so many elements side by side, which all batches share.
  void* address_of(const char* name, nb::handle given, tw_type type, int64_t count);

  // Once all operands are there, leaves as few calls as it can. That may change the signature,
  // unless `operands.keeps_order` is set and `may_pack` is not.
  void arrange_batches(bool may_pack);

  void finish() const;  // After the last call.

  Operands operands;
  nb::object result;

 private:
  [[nodiscard]] Array open(std::string name, nb::handle given, nb::handle its_export = {}) const;
  [[nodiscard]] Array open_weights(const char* name, nb::handle given) const;
  [[nodiscard]] Array packed(const Array& like, Sides shape, bool by_columns,
                             nb::handle source) const;
  Operand with_packed_batches(const Operand& operand);
  [[nodiscard]] Array as_matrices(Array array) const;
  void read_sizes(Array& a, Array& b);
  void add_result(const Request& request);
  void add_gate(nb::handle given);
  void add_scales(const Request& request);
  void add_biases(const Request& request);
  void add(Array array, Form form, Axes axes, int64_t rows, int64_t columns);

  nb::handle framework_;
  nb::handle a_;
  bool is_layer_;  // Its operands lie as in fused_linear(), which is spared making views of them.
  bool is_grouped_;
  std::pair<int, int> device_;
  nb::object packed_result_;  // Null if the calls write `result` itself.
  bool a_is_vector_ = false;
  bool b_is_vector_ = false;
};

}  // namespace tilewright::python
