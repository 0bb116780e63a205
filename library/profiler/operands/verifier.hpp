// Compares what each candidate wrote with the references that were asked for.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "operands/checks.hpp"
#include "operands/operand_sets.hpp"

namespace tilewright::profiler {

// Of one output. It is wrong, or right, or neither could be shown.
struct Verdict {
  enum class Outcome { kNotVerified, kPassed, kIncorrect };

  Outcome outcome = Outcome::kNotVerified;
  std::string fault = "";                      // Why it is wrong or cannot be checked.
  std::optional<double> error = std::nullopt;  // |D - exact| / |exact|, if it was measured.

  [[nodiscard]] bool is_wrong() const { return outcome == Outcome::kIncorrect; }
};

struct Verifier {
  // Another library, whose result may serve as a reference.
  struct Peer {
    std::string name;
    std::function<void(const tw_gemm_args&)> launch;
  };

  Checks checks = {};
  std::optional<Peer> peer = std::nullopt;  // If it can compute this product.
  std::string saved_prefix = "";            // Of this problem's .npy files.

  // Erases the outputs. Their `names` go into those of saved files, and tell which is the peer's.
  [[nodiscard]] std::vector<Verdict> verify(const OperandSets& sets,
                                            const std::vector<Output>& outputs,
                                            const std::vector<std::string>& names) const;
};

}  // namespace tilewright::profiler
