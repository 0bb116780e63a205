// Sets a case up on the GPU, and judges what a product did to it.
#pragma once

#include <gtest/gtest.h>

#include <string>

#include "testbed/auxiliary_tensors.hpp"
#include "testbed/case.hpp"
#include "util/harness/harness.hpp"

namespace tilewright::test {

class Testbed {
 public:
  explicit Testbed(tw_stream stream = nullptr)
      : stream_(stream), harness_(stream), workspace_(stream) {}

  // Prepares, launches and verifies. For the main thread only, as it is watched.
  [[nodiscard]] testing::AssertionResult run(const tw_kernel* kernel, const Case& product);

  // Queues the fills for the fitted() case, and returns the arguments to launch with. Whatever must
  // not be read is NaN, or junk in integer types; so is D unless it is C, and guard bytes surround
  // it. The same case gets the same addresses.
  Gemm prepare(const tw_kernel* kernel, const Case& product);

  // Gives the prepared call this much scratch memory: junk between guards, and aligned no better
  // than the API asks.
  void lend_workspace(Gemm& args, size_t bytes);

  // Compares every element of D, and amax, with the reference, then checks the guards. It erases D.
  [[nodiscard]] testing::AssertionResult verify();

  // Whether D, which is not C, and its guards are as prepare() left them. It erases D.
  [[nodiscard]] testing::AssertionResult untouched();

  // The prepared case in words.
  [[nodiscard]] std::string description() const { return describe(case_, args_); }

  [[nodiscard]] const Plan& plan() const { return plan_; }

  // The matrices in the order of memory, even if the call reaches them by pointers. They leave out
  // the tokens that are in no group.
  [[nodiscard]] const util::Operands& operands() const { return operands_; }

  // The memory of everything else that the call reads, but for a gate's weights.
  [[nodiscard]] std::vector<util::Region> auxiliary_regions() const;

 private:
  [[nodiscard]] harness::Placement input_placement(size_t offset = 0) const;
  harness::Operand& add_factor(const harness::Tensor& tensor, int64_t offset);
  void add_tensors();
  void add_pointers();
  void fill_tensors();
  testing::AssertionResult judge(const std::string& fault_in_results);

  tw_stream stream_;
  harness::Harness harness_, workspace_;
  AuxiliaryTensors auxiliary_;
  Case case_;
  util::Operands operands_;
  Gemm args_;  // For the reference: it reads nothing from D, and its scalars are on the host.
  Plan plan_;
};

// Exact comparisons, on the GPU, in which NaN equals NaN.
testing::AssertionResult same_elements(const util::MatrixView& got,
                                       const util::MatrixView& expected,
                                       tw_stream stream = nullptr);
testing::AssertionResult all_equal(const util::MatrixView& got, double value,
                                   tw_stream stream = nullptr);

}  // namespace tilewright::test
