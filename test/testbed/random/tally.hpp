// Counts what a run of random cases has reached.
#pragma once

#include <gtest/gtest.h>

#include <map>
#include <string>
#include <vector>

#include "testbed/case.hpp"

namespace tilewright::test {

class Tally {
 public:
  // `plan` is what tw_select() chose for `args`.
  void add(const Case& product, const Gemm& args, const Plan& plan);
  void add_refusal(const std::string& reason) { ++refusals_[reason]; }

  void print(std::ostream& out, const std::vector<const tw_kernel*>& kernels) const;

  // Whether each of the kernels ran, and each schedule that any of them can take.
  [[nodiscard]] testing::AssertionResult reached_all(
      const std::vector<const tw_kernel*>& kernels) const;

 private:
  using Counts = std::map<const tw_kernel*, int64_t>;

  Counts of_kernels_;  // Under null: the cases with nothing to multiply.
  std::map<std::string, Counts> of_traits_;
  std::map<std::string, int64_t> refusals_;
};

}  // namespace tilewright::test
