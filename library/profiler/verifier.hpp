// Compares what each side wrote with the references that were asked for.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "checks.hpp"
#include "contender.hpp"
#include "operand_sets.hpp"
#include "result.hpp"

namespace tilewright::profiler {

struct Verifier {
  Checks checks = {};
  std::optional<Contender> cublas = std::nullopt;  // If it can compute this product.
  std::string saved_prefix = "";                   // Of this problem's .npy files.

  // Sets the disposition, fault and error of each measurement from its output, which is erased.
  void judge(const OperandSets& sets, const std::vector<Output>& outputs,
             std::vector<Measurement>& measurements) const;
};

}  // namespace tilewright::profiler
