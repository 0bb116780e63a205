// The strides and the data that a case gives to its scales, biases, named inputs and amax.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "testbed/case.hpp"
#include "util/harness/tensors.hpp"

namespace tilewright::test {

class AuxiliaryTensors {
 public:
  // Sets the fields of `args` but for their addresses, as harness::tensors_of() takes them.
  void describe(Gemm& args, const tw_kernel& kernel, const Case& product);

  // As in Storage.
  [[nodiscard]] int64_t offset_of(const harness::Tensor& tensor) const;

  // Queues its fill, if it is one of these.
  void fill(const harness::Tensor& tensor, const Case& product, tw_stream stream) const;

  // Once `args` has its addresses: some inputs become C, and some leave their span to the formula.
  void finish_inputs(const Gemm& args, const tw_kernel& kernel, const Case& product);

  // Makes a copy of those arguments run in place.
  void read_d_for_c(Gemm& args);

 private:
  enum class Content { kScale, kTerm, kUnread };

  struct Choice {
    Values values;
    Content content;
    int64_t number;  // From 1.
  };

  tw_values choose(const std::string& name, const Values& values, tw_span span, Content content,
                   const Gemm& args, const Case& product);
  void describe_steps(Gemm& args, const Case& product);
  void describe_inputs(Gemm& args, const tw_epilogue& formula, const Case& product);

  std::map<std::string, Choice> choices_;
  std::vector<tw_input> inputs_, inputs_in_place_;
  float amax_ = 0;  // Before the call.
};

}  // namespace tilewright::test
