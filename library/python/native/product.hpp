// One call of tilewright.matmul, in the C API's terms.
#pragma once

#include "call.hpp"
#include "kind.hpp"
#include "library.hpp"
#include "reader.hpp"

namespace tilewright::python {

class Product {
 public:
  Product(nb::handle framework, nb::handle a, const Request& request);

  [[nodiscard]] nb::object result() const { return reader_.result; }
  [[nodiscard]] bool is_empty() const;
  [[nodiscard]] Kind kind() const;

  // Queues it on the stream. The library has the message of a failure.
  tw_status run(const Library& library, uintptr_t stream);

 private:
  void read_choices(const Request& request);
  void arrange(const tw_epilogue* formula);
  tw_scalar read_scalar(const char* name, nb::handle given);
  [[nodiscard]] tw_gemm_args arguments_of(const Call& call) const;
  [[nodiscard]] std::vector<tw_input> inputs_of(const Call& call) const;
  tw_status launch(const Library& library, tw_gemm_args& args) const;

  nb::handle framework_;
  Reader reader_;
  tw_gemm_args choices_{};  // The fields that no operand decides.
  bool is_tf32_ = false;
  std::string epilogue_;
  std::vector<std::pair<std::string, nb::object>> inputs_;
  bool is_arranged_ = false;
};

}  // namespace tilewright::python
