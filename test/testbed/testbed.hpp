// Sets a case up on the GPU, and judges what a product did to it.
#pragma once

#include <gtest/gtest.h>

#include <optional>
#include <string>

#include "testbed/case.hpp"
#include "tilewright/util/guard.hpp"

namespace tilewright::test {

class Testbed {
 public:
  explicit Testbed(tw_stream stream = nullptr) : stream_(stream) {}

  // Prepares, launches and verifies. For the main thread only, as it is watched.
  [[nodiscard]] testing::AssertionResult run(const tw_kernel* kernel, const Case& product);

  // Queues the fills, and returns the arguments to launch with. Whatever must not be read is NaN,
  // or junk in integer types; so is D unless it is C, and guard bytes surround it. The same case
  // gets the same addresses.
  Gemm prepare(const tw_kernel* kernel, const Case& product);

  // Gives the prepared call this much scratch memory: junk between guards, and aligned no better
  // than the API asks.
  void lend_workspace(Gemm& args, size_t bytes);

  // Compares every element of D with the reference, then checks the guards. It erases D.
  [[nodiscard]] testing::AssertionResult verify();

  // Whether D, which is not C, and its guards are as prepare() left them. It erases D.
  [[nodiscard]] testing::AssertionResult untouched();

  [[nodiscard]] const Plan& plan() const { return plan_; }

  // The matrices in the order of memory, even if the call reaches them by pointers.
  [[nodiscard]] const util::Operands& operands() const { return operands_; }

 private:
  // Memory for one matrix, kept from case to case.
  struct Buffer {
    util::device_memory::allocation<std::byte> memory;
    util::Region used;
    util::device_memory::allocation<void*> pointers;

    util::MatrixView place(const util::Layout& layout, int64_t offset, size_t margin);
  };

  util::MatrixView place_input(Buffer& buffer, const util::Layout& layout, const Storage& storage);
  void* point_at(Buffer& buffer, const util::MatrixView& matrices, int64_t rotation);
  testing::AssertionResult judge(const std::string& fault_in_elements);

  tw_stream stream_;
  Buffer a_, b_, c_, d_, workspace_;
  std::optional<util::MatrixView> lent_;
  Case case_;
  util::Operands operands_;
  Gemm args_;  // For the reference: its C is never D.
  Plan plan_;
};

// Exact comparisons, on the GPU, in which NaN equals NaN.
testing::AssertionResult same_elements(const util::MatrixView& got,
                                       const util::MatrixView& expected,
                                       tw_stream stream = nullptr);
testing::AssertionResult all_equal(const util::MatrixView& got, double value,
                                   tw_stream stream = nullptr);

}  // namespace tilewright::test
